"""Which paths name music files. A scanned track's id is such a path."""

MUSIC_SUFFIXES = (".mp3", ".flac", ".ogg", ".oga", ".opus", ".m4a", ".wav")


def is_music_file(path: str) -> bool:
    return path.lower().endswith(MUSIC_SUFFIXES)
