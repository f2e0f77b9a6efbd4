"""A place in the queue of builders. Only the first may write chunks, publish or collect."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from deepcuts.errors import DeepcutsError
from deepcuts_tag_graph.store.contract import Store, refusal

# A killed builder blocks the queue for this long.
LEASE_SECONDS = 15.0
_QUEUE_POLL_SECONDS = 0.1


class Lease:
    """It is renewed in the background until the `with` block ends."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._released = threading.Event()
        self.id = secrets.token_hex(8)
        # The new snapshot contains the edits up to this revision. Later ones are replayed on top.
        self.revision = store.take_lease(self.id, LEASE_SECONDS)

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep, name="lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        with suppress(DeepcutsError):  # It runs out by itself.
            self._store.release_lease(self.id)

    def _keep(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 10):
            with suppress(DeepcutsError):  # If it is lost, the builder's next write says so.
                self.is_first()

    def wait_until_first(self, is_active: Callable[[], bool]) -> bool:
        """False if the caller cancels first."""
        while not self.is_first():
            if not is_active():
                return False
            time.sleep(_QUEUE_POLL_SECONDS)
        return True

    def is_first(self) -> bool:
        status = self._store.renew_lease(self.id, LEASE_SECONDS)
        if status == "lost":
            raise refusal("lease")
        return status == "first"
