"""Reads each kind of file into frames of raw cells."""
