import io
import tracemalloc
import zipfile

import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats import registry
from deepcuts_core.ingest.formats.archives import archive_members
from deepcuts_core.ingest.formats.reader import Context, File, Reader
from deepcuts_core.ingest.frames import frame_of_rows
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.sources import Inputs

METHODS = pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
ROWS = [(f"t{number}", "Déjà vu") for number in range(5000)]
TRACKS = "id,title\n" + "".join(f"{track_id},{title}\n" for track_id, title in ROWS)


def zipped(content, method, **header):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr("tracks.csv", content)
        for name, value in header.items():
            setattr(archive.getinfo("tracks.csv"), name, value)
    return buffer.getvalue()


def test_a_new_format_takes_one_reader_and_one_row(read, write, monkeypatch):
    def read_pairs(file):
        rows = [line.split("=") for _, lines in file.text.lines() for line in lines]
        frame = frame_of_rows(("id", "title"), rows, range(1, len(rows) + 1))
        return file.context.read_tables(file.source, [frame])

    pairs = Reader((".pairs",), lambda file: "=" in file.text.preview, read_pairs)
    monkeypatch.setattr(registry, "READERS", (pairs, *registry.READERS))
    assert read(write("tracks.pairs", "t1=A\n").parent).rows["tracks"] == [("t1", "A")]


@METHODS
def test_a_zip_member_may_be_packed_in_any_way(read_file, method):
    assert read_file("data.zip", zipped(TRACKS, method)).rows["tracks"] == ROWS


@METHODS
@pytest.mark.parametrize("header", [{"CRC": 1}, {"file_size": 100}, {"compress_size": 5}, {"flag_bits": 1}])
def test_a_damaged_or_encrypted_zip_member_is_refused_by_name(read_file, method, header):
    with pytest.raises(InvalidArgument, match=r"data\.zip/tracks\.csv cannot be read"):
        read_file("data.zip", zipped(TRACKS, method, **header))


@METHODS
def test_a_zip_member_expands_only_as_far_as_it_is_read(write, method):
    path = write("data.zip", zipped(b"a" * 2**25, method))
    with Inputs([path]) as inputs:
        (member,) = archive_members(File(inputs.file(path), Context(inputs, ReadOptions())), bool)
        tracemalloc.start()
        try:
            assert member.head(3) == b"aaa"
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    # LZMA's dictionary takes 8 MiB.
    assert peak < 2**24
