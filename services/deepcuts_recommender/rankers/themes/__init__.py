"""Reads a mood, an occasion or a playlist's title, by tags and by the titles of stored playlists."""
