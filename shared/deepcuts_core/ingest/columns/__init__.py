"""Matches a file's headers to canonical columns, and converts their cells."""
