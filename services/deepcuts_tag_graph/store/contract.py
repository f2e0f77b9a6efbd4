"""What a store must do. Each method is atomic and durable, and is safe to run twice."""

from typing import Literal, NamedTuple, Protocol, TypeAlias

from deepcuts.errors import Aborted, DeepcutsError, FailedPrecondition, InvalidArgument

LeaseStatus: TypeAlias = Literal["first", "waiting", "lost"]

# A request id is remembered for this long.
RETRY_SECONDS = 600
EMPTIED = (
    "the store no longer holds the catalogue that replicas serve, so it takes no writes. Restore it from a "
    "backup, or save their copy with `deepcuts export DIR` and then run `deepcuts import DIR --replace-all`. "
    "Restart no replica before that. To give up their copy, import other files with --replace-all, "
    "or restart the replicas"
)


class VolatileStore(FailedPrecondition):
    """The store can evict or forget, and nobody has accepted that."""


class LogMoved(Aborted):
    """The log does not end where a write needs it to."""


class State(NamedTuple):
    """The pointer and the end of the log. A store that holds nothing has these defaults."""

    format: int = 0
    catalogue_id: str = ""
    manifest: bytes = b""
    import_revision: int = 0
    revision: int = 0
    entry_id: str = ""


class Entry(NamedTuple):
    revision: int
    id: str
    previous_id: str
    edit: bytes


class Write(NamedTuple):
    entry_id: str
    edit: bytes
    request_id: str
    # Tells a retry from another request with the same id.
    digest: str
    remembered_seconds: int = RETRY_SECONDS
    # It is refused with LogMoved unless the log ends at a revision from `floor` to `ceiling`.
    floor: int = 0
    ceiling: int | None = None
    # The least revision that it may get.
    leap_to: int = 0


class Store(Protocol):
    """Every write raises FailedPrecondition, and touches nothing, if the stored format is newer."""

    kind: str

    def warnings(self) -> list[str]:
        """Settings that can lose or leak data, as they are now."""

    def check_writable(self) -> None:
        """Raises VolatileStore if every write would."""

    def read(self, after: int, limit: int) -> tuple[State, list[Entry]]:
        """The state, and the first entries with a revision above `after`."""

    def append(self, write: Write, catalogue_id: str) -> int:
        """The entry's revision. A catalogue id that is given must be the stored one."""

    def take_lease(self, lease: str, seconds: float) -> int:
        """Joins the queue of builders, and returns the revision at that moment."""

    def renew_lease(self, lease: str, seconds: float) -> LeaseStatus: ...

    def release_lease(self, lease: str) -> None: ...

    def put_chunk(self, lease: str, blob: str, number: int, chunk: bytes) -> None:
        """Chunks are put in order. The lease must be first in the queue."""

    def chunk(self, blob: str, number: int) -> bytes | None: ...

    def publish(self, lease: str, expected: bytes, manifest: bytes, import_mark: bytes | None) -> int:
        """Moves the pointer from the expected manifest. The lease must be first in the queue.

        An import also appends its mark to the log. Returns the revision of the last import.
        """

    def blobs(self) -> list[str]: ...

    def delete_blob(self, blob: str) -> None: ...

    def trim(self, revision: int) -> None:
        """Forgets the log up to and including this revision."""

    def purge(self, *, erasure: bool = False) -> None:
        """Takes deleted bytes out of the store's files. It never waits, and a later call does what is left.

        `erasure` says that an erased listener's were just deleted, which is worth a costly rewrite.
        """

    def close(self) -> None: ...


def refusal(reason: str) -> DeepcutsError:
    """The error for each way in which a store can refuse a write."""
    return {
        "reused": InvalidArgument("request_id was already used for a different request"),
        "emptied": FailedPrecondition(EMPTIED),
        "log": LogMoved("the store's log has moved, and nothing was changed"),
        "lease": Aborted("the lease on the store ran out, and nothing was changed. Run it again"),
        "incomplete": Aborted("a failover lost part of the build, and nothing was changed. Run it again"),
        "moved": Aborted("the stored snapshot changed meanwhile, and nothing was changed. Run it again"),
    }[reason]
