"""How rankers are compared on held-out listeners and playlists."""
