"""Full-text search and listings."""
