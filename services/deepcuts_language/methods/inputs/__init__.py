"""What a classifier is given about a song, and how that is gathered from the catalogue."""
