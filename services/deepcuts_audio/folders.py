"""Finds the music files in a folder."""

import os
import stat
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from deepcuts import limits
from deepcuts_core.ingest.sources import printable
from deepcuts_core.music.files import is_music_file

# What systems and file servers keep beside the music. A title may start with several dots, or with one.
_LITTER = (
    "._", ".Trash", ".AppleDouble", ".stversions", ".snapshot",
    "__MACOSX", "@eaDir", "$RECYCLE.BIN", "#recycle",
)  # fmt: skip


@dataclass
class Listing:
    # By track id: the size and the time of the last change, which differ once the file does.
    stamps: dict[str, str] = field(default_factory=dict)
    # By path within the folder: why it cannot be scanned. A folder's path ends with a slash.
    broken: dict[str, str] = field(default_factory=dict)


def list_music(top: Path) -> Listing:
    """Follows links. What has several paths is listed once, by a path with no link if it has one."""
    listing, seen = Listing(), {top.resolve()}
    # Each path comes with the one that it resolves to, unless it is a link.
    pending: deque[tuple[Path, Path | None]] = deque(_children(top, top.resolve()))
    links: deque[Path] = deque()
    while pending or links:
        if pending:
            path, real = pending.popleft()
            if real is None:
                links.append(path)
                continue
        else:
            path = links.popleft()
            real = Path(os.path.realpath(path))
        name, is_folder = path.relative_to(top).as_posix(), False
        try:
            status = path.stat()
            is_folder = stat.S_ISDIR(status.st_mode)
            # A link to a folder above would bring in everything beside this one.
            if real in seen or (is_folder and top.resolve().is_relative_to(real)):
                continue
            if is_folder:
                seen.add(real)
                pending += _children(path, real)
            elif is_music_file(name):
                seen.add(real)
                if fault := _fault(name, status):
                    listing.broken[printable(name)] = fault
                else:
                    listing.stamps[name] = f"{status.st_size} {status.st_mtime_ns}"
        except OSError as error:
            if is_folder or is_music_file(name):
                listing.broken[printable(name) + "/" * is_folder] = f"it cannot be read: {error.strerror}"
    return listing


def _children(folder: Path, real: Path) -> list[tuple[Path, Path | None]]:
    with os.scandir(folder) as entries:
        return [
            (Path(entry.path), None if entry.is_symlink() else real / entry.name)
            for entry in sorted(entries, key=lambda entry: entry.name)
            if not entry.name.startswith(_LITTER)
        ]


def _fault(name: str, status: os.stat_result) -> str | None:
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if printable(name) != name:
        return "its path is not UTF-8, which a track's id must be. Rename it"
    if len(name) > limits.ID_LENGTH:
        return f"its path is longer than the {limits.ID_LENGTH} characters of a track's id. Rename it"
    return None
