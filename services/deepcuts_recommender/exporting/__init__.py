"""Writes every listener's recommendations to a file."""
