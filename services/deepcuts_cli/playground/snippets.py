"""A request as code to paste. Tokens and keys stay in the environment, where the code looks for them."""

import json
import re
import shlex
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from deepcuts import Credentials, RecommendRequest
from deepcuts.client import algorithm_value, intent_value

_METHOD = "deepcuts.recommender.v1.RecommenderService/Recommend"


def python(arguments: dict[str, Any], address: str) -> str:
    arguments = _without_empty_filter(arguments)
    return "\n".join(
        [
            f"from deepcuts import Client, {'Filter, ' if 'filter' in arguments else ''}Seed",
            "",
            f"with Client({address!r}) as client:",
            "    page = client.recommend(",
            *(f"        {name}={_literal(value)}," for name, value in arguments.items()),
            "    )",
            "for entry in page.recommendations:",
            "    print(entry.track.track_id, entry.track.artist, entry.track.title, sep='\\t')",
            "",
        ]
    )


def grpcurl(arguments: dict[str, Any], address: str, credentials: Credentials) -> str:
    enums = {
        "algorithm": algorithm_value(arguments["algorithm"]),
        "intent": intent_value(arguments.get("intent")),
    }
    request = RecommendRequest(**_without_empty_filter(arguments | enums))
    flags = [
        f'{flag} "$DEEPCUTS_TLS_{variable}"'
        for flag, variable, path in (
            ("-cacert", "CA", credentials.ca),
            ("-cert", "CLIENT_CERT", credentials.client_cert),
            ("-key", "CLIENT_KEY", credentials.client_key),
        )
        if path
    ]
    if not (flags or credentials.tls):
        flags.append("-plaintext")
    if credentials.token:
        # grpcurl expands this itself, which keeps the token out of the process list.
        flags.append("-expand-headers -H 'authorization: Bearer ${DEEPCUTS_TOKEN}'")
    body = shlex.quote(json.dumps(_set_fields(request)))
    # grpcurl takes one plain address.
    first = re.sub("^(dns:/*|ipv4:|ipv6:)(?=.*:)", "", address).partition(",")[0].strip()
    return f"grpcurl {' '.join(flags)} \\\n  -d {body} \\\n  {shlex.quote(first)} {_METHOD}\n"


def _without_empty_filter(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "filter" or value.ByteSize()}


def _set_fields(message: Message) -> dict[str, Any]:
    return MessageToDict(message, preserving_proto_field_name=True)


def _literal(value: object) -> str:
    if isinstance(value, list):
        return "".join(["[\n", *(f"            {_literal(item)},\n" for item in value), "        ]"])
    if isinstance(value, Message):
        fields = ", ".join(f"{name}={field!r}" for name, field in _set_fields(value).items())
        return f"{type(value).__name__}({fields})"
    return repr(value)
