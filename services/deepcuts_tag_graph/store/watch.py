"""Keeps the store's warnings current in the background, so that no call waits for the store to get them."""

import threading

import structlog

from deepcuts.errors import DeepcutsError
from deepcuts_tag_graph.store.contract import Store

log = structlog.get_logger(service="tag-graph")

_CHECK_SECONDS = 2.0


class StoreWatch:
    def __init__(self, store: Store) -> None:
        self._store, self._stopped = store, threading.Event()
        self.warnings: list[str] = []
        self._check()

    def start(self) -> None:
        threading.Thread(target=self._run, name="store watch", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.wait(_CHECK_SECONDS):
            try:
                self._check()
            except Exception as error:
                # The replica already reports a store that is away.
                if not (isinstance(error, DeepcutsError) or self._stopped.is_set()):
                    log.exception("cannot check the store's settings")

    def _check(self) -> None:
        before, self.warnings = self.warnings, self._store.warnings()
        for warning in self.warnings:
            if warning not in before:
                log.warning("the store can lose data", found=warning)
        if before and not self.warnings:
            log.info("the store is safe again")
