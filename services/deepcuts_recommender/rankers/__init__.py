"""The algorithms. Each gives the best tracks for some seeds, and its reasons."""
