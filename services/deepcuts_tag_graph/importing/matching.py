"""Gives a track one id, whether it is first known by its artist and title or by a real id."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.records import Records
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import (
    LONG_TEXT,
    Mask,
    among,
    coded,
    distinct,
    encode,
    keep,
    numbers,
    positions,
    texts,
    whole,
    with_columns,
)
from deepcuts_core.music.matching import MADE_ID, Closeness, Name, is_made
from deepcuts_core.music.text import fold
from deepcuts_tag_graph.importing.intake import Upload
from deepcuts_tag_graph.importing.namesakes import NAME_COLUMNS, Namesakes, names_of, namesakes


class Matches(NamedTuple):
    # For each made id that stands for another track, that track's id.
    track_ids: dict[str, str]
    matched: int
    made: int


def with_ids(rows: pa.Table, track_ids: Mapping[str, str]) -> pa.Table:
    """The rows, with each track id that is a key of `track_ids` changed to its value."""
    if not track_ids:
        return rows
    codes, old = encode(rows["track_id"])
    at = positions(old, texts(track_ids))
    new_codes, new = encode(pc.coalesce(texts(track_ids.values()).take(pa.array(at, mask=at < 0)), old))
    return with_columns(rows, track_id=coded(new_codes[codes], new))


class Matching:
    """`joined` are the sources that only describe the tracks of their listens or playlists."""

    def __init__(
        self, tables: Tables, records: Records, uploads: Mapping[str, Upload], joined: Collection[str]
    ) -> None:
        self._tables, self._uploads, self._joined = tables, uploads, joined
        self._records, self._deleted = records, records.deleted_tracks
        self._sent = _names_in(uploads["tracks"].rows())
        self._is_made = _are_made(self._sent)
        self._tagged: set[str] = set()

    def identify_stored(self) -> int:
        """Stored tracks with made ids take the ids of new tracks of the same name. Returns how many."""
        if self._is_made.all() or not len(made := keep(self._stored, _are_made(self._stored))):
            return 0
        new = keep(self._sent, ~(self._is_made | self._is_stored() | self._is_deleted()))
        fewer, more = sorted((made, new), key=len)
        names = names_of(fewer)
        songs = namesakes(names.values(), more)
        for track_id, name in names.items():
            songs[name.song][track_id] = name
        self._note_tagged(songs)
        real_ids: dict[str, str] = {}
        for tracks in songs.values():
            real = {track_id: name for track_id, name in tracks.items() if not is_made(track_id)}
            for made_id in sorted(tracks.keys() - real.keys()):
                if best := self._best(tracks[made_id], real, Closeness.SAME):
                    real_ids[made_id] = best
                    del real[best]
        for table, rows in self._tables.items():
            self._tables[table] = with_ids(rows, real_ids)
        self._records.pins.rename(real_ids)
        self._drop_stand_in_labels(real_ids.values())
        return len(real_ids)

    def match_sent(self, with_stored: bool) -> Matches:
        """Another version of a song may stand for a track that was heard, but not for one that is listed."""
        if not self._is_made.any():
            return Matches({}, 0, 0)
        is_kept = self._is_made & self._is_stored() & with_stored
        is_wanted, is_deleted = self._is_made & ~is_kept, self._is_deleted()
        listed = names_of(keep(self._sent, is_wanted & ~self._uploads["tracks"].is_from(self._joined)))
        wanted = listed | names_of(keep(self._sent, is_wanted)) | listed
        known = [
            *([self._stored] if with_stored else []),
            keep(self._sent, ~self._is_made | is_deleted),
            _names_in(self._records.tables()[schema.DELETED_TRACKS.name]),
        ]
        # A playlist's label may have the title first.
        swapped = {
            one: Name(name.title, name.artist)
            for one, name in wanted.items()
            if name.artist and not name.album and one not in listed
        }
        songs = namesakes([*wanted.values(), *swapped.values()], pa.concat_tables(known))
        self._note_tagged(songs)
        played = self._played_before([one for one, name in wanted.items() if len(songs[name.song]) > 1])
        track_ids: dict[str, str] = {}
        made: set[str] = set()
        for made_id, name in wanted.items():
            tracks = songs[name.song]
            # The versions that one history names stay apart, unless the catalogue knows the song.
            is_known = made_id not in listed and any(one in listed or one not in made for one in tracks)
            least = Closeness.OTHER_VERSION if is_known else Closeness.SAME
            best = self._best(name, tracks, least, played.get(made_id, ()))
            if not best and (other := swapped.get(made_id)):
                rivals = {one: rival for one, rival in songs[other.song].items() if one not in made}
                best = self._best(other, rivals, Closeness.OTHER_VERSION)
            if best:
                track_ids[made_id] = best
            else:
                tracks[made_id] = name
                made.add(made_id)
        matched = sum(one not in made and one not in self._deleted for one in track_ids.values())
        kept = len(distinct(encode(self._sent["track_id"])[0][is_kept]))
        return Matches({old: new for old, new in track_ids.items() if old != new}, matched + kept, len(made))

    def _best(
        self, name: Name, tracks: Mapping[str, Name], least: Closeness, played: Collection[str] = ()
    ) -> str | None:
        """Nothing that the import itself changes may decide, or a second run would choose another track."""

        def rank(track_id: str) -> tuple[int, ...]:
            track = tracks[track_id]
            return (
                track_id in played,
                name.closeness(track),
                track_id not in self._deleted,
                not is_made(track_id),
                bool(name.album) and fold(name.album) == fold(track.album),
                -len(track.title),
                track_id in self._tagged,
            )

        close = sorted(track_id for track_id, track in tracks.items() if name.closeness(track) >= least)
        return max(close, key=rank) if len(close) > 1 else next(iter(close), None)

    @property
    def _stored(self) -> pa.Table:
        return _names_in(self._tables["tracks"])

    def _is_stored(self) -> Mask:
        return positions(self._sent["track_id"], whole(self._stored["track_id"])) >= 0

    def _is_deleted(self) -> Mask:
        return among(self._sent["track_id"], self._deleted)

    def _note_tagged(self, songs: Namesakes) -> None:
        """Tags only break ties, so only tracks that have a rival are looked up."""
        rivals = texts(track_id for tracks in songs.values() if len(tracks) > 1 for track_id in tracks)
        sent = self._uploads["tags"].batches if "tags" in self._uploads else []
        for tags in (self._tables["tags"], *sent):
            at = positions(tags["track_id"], rivals)
            self._tagged.update(rivals.take(distinct(at[at >= 0])).to_pylist())

    def _played_before(self, made_ids: list[str]) -> dict[str, list[str]]:
        """By made id, the tracks that its listeners are stored as playing in the same seconds.

        A log that is imported again keeps to those, even if a closer match has come since.
        """
        events = self._tables["play_events"]
        if not made_ids or not len(events) or "listens" not in self._uploads:
            return {}
        sent = self._uploads["listens"].rows()
        if "played_at" not in sent.column_names:
            return {}
        sent = keep(sent, among(sent["track_id"], made_ids))
        events = keep(events, positions(events["user_id"], encode(sent["user_id"])[1]) >= 0)
        plain = pa.schema({"user_id": LONG_TEXT, "played_at": schema.TIME, "track_id": LONG_TEXT})
        sent, events = (rows.select(plain.names).cast(plain) for rows in (sent, events))
        both = events.join(sent, ["user_id", "played_at"], join_type="inner", right_suffix="_sent")
        found = both.group_by("track_id_sent").aggregate([("track_id", "distinct")]).to_pydict()
        return dict(zip(found["track_id_sent"], found["track_id_distinct"], strict=True))

    def _drop_stand_in_labels(self, track_ids: Collection[str]) -> None:
        """A real track's tags and genres may be quite unlike those of its made one, and be no mistake."""
        for name in {"tags", "genres"} & self._uploads.keys() if track_ids else ():
            upload, stored = self._uploads[name], self._tables[name]
            sent = upload.rows()["track_id"]
            labelled = sent.filter(among(sent, track_ids) & ~upload.is_from(self._joined))
            self._tables[name] = keep(stored, ~among(stored["track_id"], labelled.to_pylist()))


def _names_in(tracks: pa.Table) -> pa.Table:
    blank = pa.repeat("", len(tracks))
    columns = {name: tracks[name] if name in tracks.column_names else blank for name in NAME_COLUMNS}
    return pa.table({name: column.cast(LONG_TEXT).fill_null("") for name, column in columns.items()})


def _are_made(tracks: pa.Table) -> Mask:
    return numbers(pc.match_substring_regex(tracks["track_id"], MADE_ID))
