"""The token and the certificates with which a client calls."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from deepcuts.errors import InvalidArgument


@dataclass(frozen=True)
class Credentials:
    """How a client proves who it is, and checks who the server is. Any of the three files turns TLS on.

    Args:
        token: The access token to send with each call.
        tls: Uses TLS, and trusts the system's root certificates unless `ca` is given.
        ca: The path of a PEM file with the certificate authorities to trust.
        client_cert: For mutual TLS, the path of a PEM file with this client's certificate.
        client_key: The path of a PEM file with that certificate's key.
    """

    token: str = field(default="", repr=False)
    tls: bool = False
    ca: str | Path | None = None
    client_cert: str | Path | None = None
    client_key: str | Path | None = None

    @classmethod
    def from_environment(cls) -> "Credentials":
        def setting(name: str) -> str:
            return os.environ.get(f"DEEPCUTS_{name}", "").strip()

        return cls(
            setting("TOKEN"),
            setting("TLS").lower() not in ("", "0", "false", "no", "off"),
            *(setting(f"TLS_{name}") or None for name in ("CA", "CLIENT_CERT", "CLIENT_KEY")),
        )

    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {checked_token('the token', self.token)}"),) if self.token else ()

    def channel_credentials(self) -> grpc.ChannelCredentials | None:
        if bool(self.client_cert) != bool(self.client_key):
            raise InvalidArgument("set both DEEPCUTS_TLS_CLIENT_CERT and DEEPCUTS_TLS_CLIENT_KEY, or neither")
        files = [read_pem(path) if path else None for path in (self.ca, self.client_key, self.client_cert)]
        return grpc.ssl_channel_credentials(*files) if self.tls or any(files) else None


def checked_token(name: str, token: str) -> str:
    """Without the line break that a secret's file often ends in. No message shows a token."""
    token = token.strip()
    if not all("!" <= letter <= "~" for letter in token):
        raise InvalidArgument(f"{name} must be printable ASCII with no spaces")
    return token


def read_pem(path: str | Path) -> bytes:
    if "-----BEGIN " in str(path):
        raise InvalidArgument("a TLS setting takes the path of a PEM file, and not its content")
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}") from None
    if b"-----BEGIN " not in content:
        raise InvalidArgument(f"{path} is no PEM file")
    return content
