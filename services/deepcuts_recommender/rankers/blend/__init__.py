"""The learned ranker: evidence from listeners, factors and tags, weighed by a small network."""
