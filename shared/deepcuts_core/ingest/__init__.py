"""Turns users' files into batches of the canonical tables. `docs/files.md` lists what is accepted."""

from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.reading import read_files
from deepcuts_core.ingest.results import Batch, Note, Progress, Rejected

__all__ = ["Batch", "Note", "Progress", "ReadOptions", "Rejected", "read_files"]
