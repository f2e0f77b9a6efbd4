"""The scan job, which turns a folder of music into tables."""
