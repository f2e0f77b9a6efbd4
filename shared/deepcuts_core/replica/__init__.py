"""Keeps a copy of the catalogue current."""
