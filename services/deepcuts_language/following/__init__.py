"""Keeps the stored predictions in step with edits and imports."""
