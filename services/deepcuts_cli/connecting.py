"""Connects a command to the servers."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal

from deepcuts import Client
from deepcuts.channels import Connection
from deepcuts.errors import DeepcutsError, ResourceExhausted, Unavailable
from deepcuts_cli.output import complain

# Long enough for a server that was started a moment before.
CONNECT_SECONDS = 4.0
_REPLICA_SECONDS = 120
_PROBE_SECONDS = 1.0


@contextmanager
def connect(
    address: str | None, service: Literal["tag_graph", "recommender", "evaluation", "language"]
) -> Iterator[Client]:
    with Client(address) as client:
        getattr(client, service).wait(CONNECT_SECONDS)
        yield client


def await_replicas(client: Client, revision: int) -> None:
    """Returns once the services that can be reached serve the revision."""
    # Followers need not know the write token.
    token = os.environ.get("DEEPCUTS_READ_TOKEN", "").partition(",")[0] or None
    for connection, ask in (
        (client.recommender, Client.replica),
        (client.evaluation, Client.evaluation_replica),
        (client.language, Client.language_replica),
    ):
        with Client(connection.address, token=token, credentials=client.credentials) as reader:
            if problem := _await(connection, partial(ask, reader, min_revision=revision)):
                complain(f"The change is stored, but {connection.address} may not serve it yet: {problem}")


def _await(connection: Connection, ask: Callable[[], object]) -> DeepcutsError | None:
    """Retries `ask`, and returns its last error. A server that is absent or lacks the service is fine."""
    deadline = time.monotonic() + _REPLICA_SECONDS
    while True:
        try:
            connection.wait(_PROBE_SECONDS)
        except Unavailable:
            return None
        try:
            ask()
            return None
        except DeepcutsError as error:
            if not isinstance(error, Unavailable | ResourceExhausted) or time.monotonic() > deadline:
                return None if error.status == "UNIMPLEMENTED" else error
        time.sleep(0.1)
