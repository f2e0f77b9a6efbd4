"""Writes a result as one self-contained HTML page, with CSV and JSON beside it."""
