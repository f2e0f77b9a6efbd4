"""Keeps a SQLite store, which holds listening histories, from the machine's other users."""

import stat
from contextlib import suppress
from pathlib import Path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def create_privately(database: Path) -> None:
    """SQLite gives its -wal and -shm files the database's mode."""
    database.parent.mkdir(0o700, parents=True, exist_ok=True)
    # An existing file must not be opened: closing it would drop this process's locks on it.
    with suppress(FileExistsError):
        database.touch(0o600, exist_ok=False)


def make_private(database: Path) -> list[str]:
    """Returns a warning for each file that stays open to others."""
    files = [Path(f"{database.resolve()}{suffix}") for suffix in ("", "-wal", "-shm")]
    warnings = []
    for file in files:
        try:
            _shut_out_others(file)
        except OSError as error:
            warnings.append(f"other users can read {file}, and its mode cannot be changed: {error.strerror}")
    folder = files[0].parent
    # A folder that holds anything else, or is shared as /tmp is, is not the store's own.
    with suppress(OSError):
        if set(folder.iterdir()) <= set(files) and not folder.stat().st_mode & stat.S_ISVTX:
            _shut_out_others(folder)
    return warnings


def _shut_out_others(path: Path) -> None:
    with suppress(FileNotFoundError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & _OTHERS:
            path.chmod(mode & ~_OTHERS)
