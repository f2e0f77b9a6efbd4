"""Reads the parts of format 1. A trained model keeps such parts until it is trained again."""

import pyarrow as pa

# These were stored joined, in the column `metadata`.
_TRACK_FIELDS = b"track_id title artist artist_id album year language"


def upgraded(name: str, part: pa.Table) -> pa.Table:
    """A part of a later format stays as it is. `records.py` reads format 1's records, which need a salt."""
    if "precedence" not in part.column_names:
        return part
    part = part.rename_columns({"precedence": "tie_key"}).replace_schema_metadata(part.schema.metadata)
    if name in ("tags", "traits"):
        return part.drop_columns("idf")
    return (
        part.replace_schema_metadata({b"metadata": _TRACK_FIELDS})
        if "metadata" in part.column_names
        else part
    )
