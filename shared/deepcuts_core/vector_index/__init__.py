"""Finds the vectors nearest to a query. Tag-graph builds the index, and recommenders load it."""
