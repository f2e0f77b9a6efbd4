"""Reaches behind the store's interface, to see what it holds and to stage faults."""

import sqlite3
from contextlib import closing

from deepcuts.tag_graph.v1.sync_pb2 import Manifest
from deepcuts_core.catalogue.ipc import from_bytes, to_bytes
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.sqlite_store import FILE_NAME
from deepcuts_tag_graph.upkeep.building import store_part, successor
from tests.harness.cluster import primary_client
from tests.harness.waiting import eventually


def behind(location):
    return BehindRedis(location) if location.redis_url else BehindSqlite(location)


class BehindRedis:
    def __init__(self, location):
        self._redis, self._prefix = primary_client(location), f"{{{location.prefix}}}:"

    def _keys(self):
        return [key.decode() for key in self._redis.keys(f"{self._prefix}*")]

    def contents(self):
        return {key.removeprefix(self._prefix): self._redis.dump(key) for key in self._keys()}

    def raw_bytes(self):
        return b"".join(name.encode() + (value or b"") for name, value in self.contents().items())

    def replace_contents(self, contents):
        """In one step, as a failover or a flush does."""
        with self._redis.pipeline() as transaction:
            transaction.delete(*self._keys(), f"{self._prefix}pointer")
            for name, value in contents.items():
                transaction.restore(self._prefix + name, 0, value)
            transaction.execute()

    def set_format(self, number):
        self._redis.hset(f"{self._prefix}pointer", "format", number)

    def expire_leases(self):
        self._redis.delete(f"{self._prefix}leases")


class BehindSqlite:
    def __init__(self, location):
        self._folder = location.folder

    def _connect(self):
        return closing(sqlite3.connect(self._folder / FILE_NAME, isolation_level=None))

    def contents(self):
        with self._connect() as db:
            return [*db.iterdump(), *db.execute("PRAGMA user_version")]

    def raw_bytes(self):
        """Closing a file drops this process's locks on it, so write nothing afterwards."""
        return b"".join(path.read_bytes() for path in self._folder.iterdir())

    def set_format(self, number):
        with self._connect() as db:
            db.execute(f"PRAGMA user_version = {number}")

    def expire_leases(self):
        with self._connect() as db:
            db.execute("UPDATE leases SET expires = 0")


def manifest(store):
    return Manifest.FromString(store.read(0, 0)[0].manifest)


def active_blobs(store):
    return {part.blob for part in manifest(store).parts.values()}


def flip_a_bit(store, part):
    blob = manifest(store).parts[part].blob
    chunk = bytearray(store.chunk(blob, 0))
    chunk[len(chunk) // 2] ^= 1
    with Lease(store) as lease:
        eventually(lease.is_first)
        store.put_chunk(lease.id, blob, 0, bytes(chunk))


def lose_chunks(store, part):
    store.delete_blob(manifest(store).parts[part].blob)


def part(store, name):
    return from_bytes([store.chunk(manifest(store).parts[name].blob, 0)])


def rewrite(store, **parts):
    """Stores parts as another release might. None takes one out of the manifest."""
    with Lease(store) as lease:
        eventually(lease.is_first)
        expected, previous = store.read(0, 0)[0].manifest, manifest(store)
        changed = successor(previous, lease.id, previous.position, lambda name: name not in parts)
        for name, table in parts.items():
            if table is not None:
                store_part(store, changed, name, to_bytes(table))
        store.publish(lease.id, expected, changed.SerializeToString(), None)
