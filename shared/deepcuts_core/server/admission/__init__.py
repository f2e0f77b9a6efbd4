"""Admission control: which calls run now, which wait, and which are shed."""
