"""The catalogue as services hold it in memory: an immutable snapshot plus an overlay of edits."""
