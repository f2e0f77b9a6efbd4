"""Compiles the recommender's kernels in a second process, since Numba compiles on one core at a time.

They take about as long as those of the edits and the other services, which the server compiles meanwhile.
"""

import gc
import subprocess
import sys

import numba

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.track import Track, tables_of
from deepcuts_core.kernels.jit import has_empty_cache
from deepcuts_core.replica.replica import WARMING_NAME, warm_up_edit
from deepcuts_recommender.api.wire import encoded_page
from deepcuts_recommender.pipeline import view as views
from deepcuts_recommender.pipeline import warming


def _warm_up_default(view: views.View) -> None:
    warming.warm_up_default(view)
    encoded_page(view.catalogue.joined_metadata([]), [], [])


class Precompiler:
    """The child only fills Numba's cache. If it fails, the server compiles what is missing."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if numba.config.NUMBA_DEFAULT_NUM_THREADS > 1 and has_empty_cache("deepcuts_recommender"):
            # With -P, it imports nothing from the working folder.
            command = [sys.executable, "-P", "-m", __name__]
            self._child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def prepare(self, catalogue: Catalogue, before: views.View | None) -> views.View:
        if self._child and self._child.poll() is None:
            # While the edit's kernels compile, the child gets through those of a view.
            catalogue.apply([warm_up_edit()])
        return views.prepare(catalogue, before)

    def warm_up_default(self, view: views.View) -> None:
        """Like `warm_up`, it waits for the child, so that no kernel is compiled twice."""
        if self._child and self._child.stdout:
            with self._child.stdout as pipe:
                self._child.stdout = None
                pipe.readline()
        _warm_up_default(view)

    def warm_up(self, view: views.View) -> None:
        if self._child:
            self._child.wait()
        warming.warm_up(view)

    def stop(self) -> None:
        if self._child:
            self._child.terminate()
            self._child.wait()


def _compile() -> None:
    # The edit comes last, when the server has compiled its kernels.
    catalogue = Catalogue.load(pack(tables_of([Track(WARMING_NAME, tags=((WARMING_NAME, 1),))])))
    _warm_up_default(view := views.prepare(catalogue, None))
    print("The default request is compiled.", flush=True)
    warming.warm_up(view)
    warming.warm_up(views.prepare(catalogue.apply([warm_up_edit()]), view))


if __name__ == "__main__":
    # It is too short-lived to need full collections.
    gc.set_threshold(*gc.get_threshold()[:2], 10**6)
    _compile()
