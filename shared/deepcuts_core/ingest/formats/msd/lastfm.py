"""Last.fm's tags, published as one JSON file a track."""

import re
from collections.abc import Iterable, Iterator

from deepcuts_core.ingest.columns.headers import table_named_by
from deepcuts_core.ingest.formats.json_records import Record, parse_object
from deepcuts_core.ingest.sources import Source, blaming

_LARGEST_BYTES = 2**20
_TRACK_FILE = re.compile(r"tr\w*\d\w*\.json")


def track_records(members: Iterable[Source], others: list[Source]) -> Iterator[Record]:
    """Each track's file as one record, numbered from 1. Every other member is added to `others`."""
    number = 0
    for member in members:
        if member.place.suffix != ".json" or table_named_by(member.place):
            others.append(member)
            continue
        with blaming(member.name):
            record = parse_object(member.head(_LARGEST_BYTES))
        if _TRACK_FILE.fullmatch(member.place.name) or (isinstance(record, dict) and "track_id" in record):
            number += 1
            if isinstance(record, str) or not record:
                yield number, f"{member.name}: {record or 'the object is empty'}"
            else:
                # Similar tracks are most of each file, and no table takes them.
                yield number, record | {"similars": None} if "similars" in record else record
        else:
            others.append(member)
