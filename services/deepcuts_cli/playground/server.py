"""HTTP on loopback: the page's files, its calls, and the guards that keep other sites out."""

import json
import re
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from deepcuts import Client
from deepcuts.errors import DeepcutsError, InvalidArgument
from deepcuts_cli.playground.calls import Calls
from deepcuts_cli.playground.messages import PASSING

MOST_BODY_BYTES = 2**18

# Any port, so that an SSH tunnel works. The host name is what reveals DNS rebinding.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageServer(ThreadingTCPServer):
    daemon_threads = True
    # On Windows, this would let a second server take the same port.
    allow_reuse_address = sys.platform != "win32"
    # A browser asks for all of the page's files at once.
    request_queue_size = 64

    def __init__(self, client: Client, port: int, votes: Path, *, fictional: bool = False) -> None:
        self.calls = Calls(client, votes, fictional).by_path()
        self.files = {
            f"/{file.name}": (file.read_bytes(), kind)
            for file in (files(__package__) / "page").iterdir()
            if (kind := _TYPES.get(file.name.rpartition(".")[2]))
        }
        self.files["/"] = self.files["/index.html"]
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InvalidArgument(
                f"cannot listen on port {port}: {error.strerror}. Name another with --port"
            ) from None
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A tab that is closed or reloaded hangs up in the middle of its calls.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Refusal(Exception):
    """Takes an HTTP status and a message."""


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 10

    def do_GET(self) -> None:
        try:
            self._check_caller()
            if not (file := self.server.files.get(self.path.partition("?")[0])):
                raise _Refusal(HTTPStatus.NOT_FOUND, "there is no such page")
            self._send(HTTPStatus.OK, *file)
        except _Refusal as refusal:
            self._refuse(*refusal.args)

    def do_POST(self) -> None:
        try:
            self._check_caller()
            if not (call := self.server.calls.get(self.path)):
                raise _Refusal(HTTPStatus.NOT_FOUND, "there is no such call")
            self._send(HTTPStatus.OK, json.dumps(call(self._fields())).encode(), "application/json")
        except _Refusal as refusal:
            self._refuse(*refusal.args)
        except InvalidArgument as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except PASSING as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except DeepcutsError as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))

    def _check_caller(self) -> None:
        host = self.headers.get("Host", "")
        if not _OWN_HOST.fullmatch(host) or self.headers.get("Origin") not in (None, f"http://{host}"):
            raise _Refusal(HTTPStatus.FORBIDDEN, f"the playground answers only its page, {self.server.url}")

    def _fields(self) -> dict[str, Any]:
        # Another site's form cannot send this type, and its scripts would need a preflight.
        if self.headers.get_content_type() != "application/json":
            raise _Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "a call must be application/json")
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            raise _Refusal(HTTPStatus.LENGTH_REQUIRED, "a call needs a Content-Length")
        if int(length) > MOST_BODY_BYTES:
            raise _Refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a call takes at most {MOST_BODY_BYTES:,} bytes"
            )
        try:
            fields = json.loads(self.rfile.read(int(length)))
            # JSON can hold half of a surrogate pair, and protobuf cannot.
            json.dumps(fields, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InvalidArgument("a call must be a JSON object of valid text")
        return fields

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, json.dumps({"error": message}).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each keystroke would bury the playground's address."""
