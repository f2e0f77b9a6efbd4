"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from deepcuts import Tag, Track
from deepcuts_cli.main import app
from tests.core.ingest.test_exports import EXTENDED, zipped
from tests.docs.pages import COOKBOOK, ROOT, blocks, commands
from tests.harness.commands import run_here
from tests.harness.music import save_collection
from tests.harness.tables import write_files
from tests.harness.waiting import eventually

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# These never end, take minutes or need data that we lack, so here they are only parsed.
PARSED_ONLY = re.compile(
    r"deepcuts (serve|demo|playground|train|evaluate|experiment|language evaluate|import track_m)"
)
ARTISTS = ("Miles Davis", "Portishead", "Björk")


def parse(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("deepcuts", words)


@pytest.fixture
def reader(serve, trained_location, tmp_path, monkeypatch):
    """A server and a folder with what the examples name."""
    node = serve(trained_location, evaluation=True, language=True)
    tags = [Tag(tag="jazz"), Tag(tag="rock")]
    revision = node.client.upsert_tracks(
        Track(track_id=name, title="Song", artist=name, tags=tags) for name in ARTISTS
    )
    eventually(lambda: node.client.replica().revision, revision)
    (songs,) = blocks((ROOT / "docs/files.md").read_text(), "csv")
    for folder in ("my-catalogue", "dump"):
        (tmp_path / folder).mkdir()
        write_files(tmp_path / folder, {"tracks.csv": songs})
    write_files(tmp_path, {"songs.csv": songs})
    (tmp_path / "my_spotify_data.zip").write_bytes(zipped(EXTENDED))
    (tmp_path / "split").mkdir()
    (tmp_path / "theirs.csv").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEEPCUTS_ADDRESS", node.address)


def has_examples(page):
    """The cookbook has tests of its own."""
    return page != COOKBOOK and (commands(text := page.read_text()) or blocks(text, "python"))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(reader, page, capfd, request):
    if any(line.startswith("deepcuts scan") for line in commands(page.read_text())):
        request.getfixturevalue("musicnn")
        save_collection(Path("music"))
    for line in commands(page.read_text()):
        words = shlex.split(line, comments=True)[1:]
        if PARSED_ONLY.match(line):
            parse(words)
        else:
            assert run_here(capfd, *words).out.strip(), line
    for code in blocks(page.read_text(), "python"):
        exec(compile(code, page.name, "exec"), {"__name__": "__main__"})
        assert capfd.readouterr().out.strip(), code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
