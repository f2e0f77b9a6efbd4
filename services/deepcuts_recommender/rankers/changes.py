"""What a batch of edits touched, from two revisions of an overlay's mapping."""

from collections.abc import Mapping
from itertools import compress
from operator import is_not


def changed_keys(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """An overlay never drops a key, and keeps the very same value for one that was not edited."""
    if before is after:
        return []
    return list(compress(after, map(is_not, after.values(), map(before.get, after))))
