"""Where a catalogue is stored."""

from dataclasses import dataclass, field
from pathlib import Path

from deepcuts_tag_graph.store.contract import Store
from deepcuts_tag_graph.store.redis_store import RedisStore
from deepcuts_tag_graph.store.redis_url import Address
from deepcuts_tag_graph.store.sqlite_store import SqliteStore


@dataclass(frozen=True)
class Location:
    """A Redis URL with a key prefix, or else a folder for one SQLite file."""

    folder: Path
    # It may hold a password.
    redis_url: str | None = field(default=None, repr=False)
    prefix: str = "deepcuts"
    # Write to the Redis even if it can evict or forget.
    volatile_redis: bool = False
    # The cluster's nodes as last seen. A child process gets them too, since the URL's own may be down.
    _known_nodes: list[Address] = field(default_factory=list, init=False, repr=False, compare=False)

    def open(self) -> Store:
        if self.redis_url:
            return RedisStore(self.redis_url, self.prefix, self._known_nodes, volatile=self.volatile_redis)
        return SqliteStore(self.folder)
