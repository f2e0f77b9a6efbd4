"""Keeps an import into an emptied store from giving up the last records of takedowns and erasures."""

from collections.abc import Callable, Iterator

from deepcuts.errors import FailedPrecondition
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions, ImportTablesRequest

_RECORD_TABLES = ("deleted_tracks", "erased_listeners", "pinned_attributes")


def guarding_records(
    requests: Iterator[ImportTablesRequest], only_followers_have_them: Callable[[], bool]
) -> Iterator[ImportTablesRequest]:
    """The same requests. The commit is refused unless the import brings records or is forced."""
    options, brings_records = ImportOptions(), False
    for request in requests:
        options = request.options if request.HasField("options") else options
        brings_records |= request.batch.table in _RECORD_TABLES
        if (
            request.HasField("commit")
            and not (options.force or brings_records)
            and only_followers_have_them()
        ):
            raise FailedPrecondition(
                "nothing was changed, since only the replicas know of takedowns and erasures, which this "
                "import would undo. Save them with `deepcuts export DIR`, and import its deleted_tracks, "
                "erased_listeners and pinned_attributes files too. Or add --force, and then make those "
                "edits again"
            )
        yield request
