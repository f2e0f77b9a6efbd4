"""Scores playlists by co-listening and by their tags."""
