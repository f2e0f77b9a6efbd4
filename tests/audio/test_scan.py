"""The command, with real workers and the real model."""

import csv
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import psutil
import pytest
from pyarrow import parquet

from deepcuts import Track
from deepcuts.recommender.v1.recommender_pb2 import Recommendation
from deepcuts_audio import job
from deepcuts_audio.decoding import decode
from deepcuts_audio.journal import open_journal
from deepcuts_cli.playlist_files import playlist_file
from tests.harness.commands import run_here
from tests.harness.music import chords, drums, save, save_collection
from tests.harness.waiting import eventually

pytestmark = pytest.mark.usefixtures("musicnn")

ODD_NAMES = ["#1 100%20.MP3", " Live: 'a', \"b\" & 夜?.Flac", "-rf/=1+1.WAV"]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory, _musicnn_cache):
    folder = tmp_path_factory.mktemp("scanned")
    music = save_collection(folder / "music")
    for number, name in enumerate(ODD_NAMES):
        save(music / name, chords(pitch=300 + 20 * number), genre="Folk; Ambient")
    save(music / "silent.flac", np.zeros(200_000))
    save(music / "click.wav", chords(0.01))
    (music / "=empty.mp3").touch()
    (music / "page.m4a").write_text("<html>")
    job.scan(music, folder / "out", job.Settings(model=_musicnn_cache[1], workers=2))
    return folder


@pytest.fixture
def scan(scanned, tmp_path, monkeypatch, capfd):
    """Runs the command beside a copy of `music` and of its finished scan, `out`."""
    shutil.copytree(scanned, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda *more, folder="music", out="out", **how: run_here(
        capfd, "scan", folder, "--out", out, "--workers", 1, *more, **how
    )


def rows(out, table):
    files = Path(out).glob(f"{table}*.parquet")
    return sorted((row for file in files for row in parquet.read_table(file).to_pylist()), key=str)


def ids(out, table):
    return {row["track_id"] for row in rows(out, table)}


def tables(out):
    return {table: rows(out, table) for table in ("tracks", "genres", "tags", "embeddings")}


def test_every_file_that_plays_is_a_track_and_every_audible_one_is_heard(scanned):
    out = scanned / "out"
    assert len(ids(out, "tracks")) == 11
    assert ids(out, "embeddings") == ids(out, "tags") == ids(out, "tracks") - {"silent.flac", "click.wav"}
    assert ids(out, "genres") == set(ODD_NAMES)
    (track,) = [row for row in rows(out, "tracks") if row["track_id"] == "Drummer 1/Étude 1.flac"]
    assert (track["title"], track["artist"], track["duration_ms"]) == ("Study 1", "Drummer 1", 3200)
    assert not any(path.stat().st_mode & 0o077 for path in (out, *out.iterdir()))


def test_broken_files_are_listed_and_unchanged_ones_are_passed_over(scan, scanned):
    done = scan()
    assert "Files: 0 scanned, 11 unchanged, 0 removed, 2 broken." in done.out
    assert "Left out =empty.mp3: it is empty." in done.err
    with Path("out/broken.csv").open(encoding="utf-8-sig") as file:
        assert [row["path"] for row in csv.DictReader(file)] == ["'=empty.mp3", "page.m4a"]
    assert tables("out") == tables(scanned / "out")


def test_the_tables_follow_the_folder_and_so_does_the_catalogue(scan, empty, capfd):
    run_here(capfd, "import", "out", "--address", empty.address)
    for name in (*ODD_NAMES[:2], "=empty.mp3"):
        Path("music", name).unlink()
    save(Path("music", ODD_NAMES[2]), drums(), title="Retagged", date="1999-03-01")
    save(Path("music/page.m4a"), title="Mended")
    done = scan()
    assert "Files: 2 scanned, 8 unchanged, 2 removed, 0 broken." in done.out
    assert sorted(path.stem for path in Path("out").glob("[!.]*")) == ["embeddings", "tags", "tracks"]
    assert done.lines[-1].startswith("With --replace")
    run_here(capfd, "import", "out", "--replace", "--address", empty.address)
    assert empty.client.statistics().tracks == 10
    track = empty.client.get_track(ODD_NAMES[2])
    assert (track.title, track.year, track.release_date) == ("Retagged", 1999, "1999-03-01")


def test_a_file_that_breaks_leaves_the_tables(scan):
    Path("music/silent.flac").write_text("overwritten")
    assert "3 broken" in scan().out
    assert "silent.flac" not in ids("out", "tracks")


def test_shards_together_equal_one_run_and_import_together(scan, empty, capfd):
    for index in range(2):
        assert " 0 scanned" not in scan("--shard", f"{index}/2", out="parts").out
    assert tables("parts") == tables("out")
    run_here(capfd, "import", "parts", "--address", empty.address)
    assert empty.client.statistics().tracks == 11
    assert "holds a scan with --shard I/2" in scan("--shard", "0/3", out="parts", exit_code=1).err


def test_a_shard_may_get_no_file(scan):
    assert "0 scanned" in scan("--shard", "0/999999", out="parts").out


def saved(out):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{out}/.scan-0-1.sqlite?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM files").fetchone()[0]
    return 0


def test_a_killed_scan_leaves_no_worker_and_goes_on_where_it_stopped(scan):
    # This scan stops for good once it has saved three files.
    script = (
        "import signal, pathlib; from deepcuts_audio import job; job.scan(pathlib.Path('music'), "
        "pathlib.Path('again'), job.Settings(workers=1), lambda step: 'ed 5 of' in step and signal.pause())"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: saved("again"), 3)
            children = psutil.Process(process.pid).children()
        finally:
            process.kill()

    def has_ended(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    assert children
    eventually(lambda: all(map(has_ended, children)))
    assert "8 scanned, 3 unchanged" in scan(out="again").out
    assert tables("again") == tables("out")


def test_ctrl_c_stops_a_scan_with_no_traceback_even_while_its_workers_start(scan):
    # A test run in the background would pass on its own deafness to Ctrl-C.
    script = "import signal as s, deepcuts_cli.main as m; s.signal(s.SIGINT, s.default_int_handler); m.main()"
    command = [sys.executable, "-c", script, "scan", "music", "--out", "again", "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        # The first child only tracks the others' resources.
        eventually(lambda: len(psutil.Process(process.pid).children()), 2)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_a_worker_that_dies_costs_no_file(scan):
    before = set(psutil.Process().children())

    def kill_the_worker(step):
        if step.startswith("Scanned 1 of"):
            new = set(psutil.Process().children()) - before
            (worker,) = [child for child in new if "spawn_main" in " ".join(child.cmdline())]
            worker.kill()

    job.scan(Path("music"), Path("again"), job.Settings(workers=1), kill_the_worker)
    assert tables("again") == tables("out")


def test_another_model_scans_everything_again(scan, musicnn):
    # This appends a producer's name.
    Path("other.onnx").write_bytes(musicnn.read_bytes() + b"\x12\x01x")
    assert "11 scanned, 0 unchanged" in scan("--model", "other.onnx").out


def test_an_earlier_scan_and_other_tables_are_not_overwritten_by_mistake(scan):
    before = tables("out")
    Path("unmounted").mkdir()
    save(Path("other/a.wav"))
    Path("export").mkdir()
    Path("export/tracks.parquet").write_text("mine")
    assert "has no music files" in scan(folder="unmounted", exit_code=1).err
    assert "does not exist" in scan(folder="musik", exit_code=1).err
    assert "holds the scan of" in scan(folder="other", exit_code=1).err
    assert "holds tracks.parquet" in scan(out="export", exit_code=1).err
    assert "is a file" in scan(out="other/a.wav", exit_code=1).err
    with open_journal(Path("out/.scan-0-1.sqlite")):
        assert "another scan is writing" in scan(exit_code=1).err
    Path("out/.scan-0-1.sqlite").write_text("damage" * 100)
    assert "is damaged" in scan(exit_code=1).err
    assert tables("out") == before


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads every folder")
def test_a_folder_that_cannot_be_read_keeps_its_tracks(scan):
    Path("music/Harpist 0").chmod(0)
    try:
        assert "Harpist 0/: it cannot be read" in scan().err
    finally:
        Path("music/Harpist 0").chmod(0o700)
    assert len(ids("out", "tracks")) == 11


def test_without_the_extra_the_command_says_what_to_install(scan, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert "pip install '.[audio]'" in scan(exit_code=1).err


@pytest.mark.parametrize(("saved_in", "more"), [("music", []), ("elsewhere", ["--music-folder", "music"])])
def test_a_folder_becomes_a_playlist_that_plays(scan, empty, capfd, saved_in, more):
    assert "rejected" not in run_here(capfd, "import", "out", "--address", empty.address).err
    asked = ("recommend", "Drummer 1/Étude 1.flac", "--format", "m3u", "--address", empty.address)
    lines = run_here(capfd, *asked, *more).out.splitlines()
    paths = [Path(saved_in, line) for line in lines if not line.startswith("#")]
    assert {path.parent.name for path in paths[:2]} == {"Drummer 3", "Drummer 5"}
    assert {Path(name).name for name in ODD_NAMES} <= {path.name for path in paths}
    assert all(decode(path).seconds for path in paths)
    assert lines[1].startswith("#EXTINF:4,Drummer")


def location(track_id, folder=None):
    playlist = playlist_file([Recommendation(track=Track(track_id=track_id))], "m3u", folder)
    _, _, line = playlist.decode().splitlines()
    return line


def test_a_name_with_a_line_break_is_written_as_a_url():
    assert location("a/b\n.mp3") == "a/b%0A.mp3"
    assert unquote(urlparse(location("a/b\n.mp3", Path("/music"))).path) == "/music/a/b\n.mp3"


@pytest.mark.parametrize("track_id", ["/a.mp3", "../a.mp3", "http://host/a.mp3", r"\\host\a.mp3", "a/b"])
def test_an_id_that_is_no_path_within_the_folder_stays_escaped(track_id):
    line = location(track_id, Path("/music"))
    assert (unquote(line), set(line) & set("/\\:")) == (track_id, set())
