import json
import math
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats import json_records

IDS, VECTORS = ["a", "b"], [[1, -2], [0, 3]]
ROWS = list(zip(IDS, VECTORS, strict=True))


@pytest.mark.parametrize(
    "column",
    [
        pa.array(VECTORS, pa.list_(pa.float64())),
        pa.array(VECTORS, pa.large_list(pa.float32())),
        pa.array(VECTORS, pa.list_(pa.int8(), 2)),
        pa.array(VECTORS, pa.list_(pa.int64())),
        pa.array([list(map(Decimal, vector)) for vector in VECTORS]),
        pa.FixedSizeListArray.from_arrays(np.float16(VECTORS).ravel(), 2),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.float32(VECTORS)),
        pa.array([list(map(str, vector)) for vector in VECTORS]),
        pa.array(map(json.dumps, VECTORS)),
    ],
    ids=lambda column: str(column.type),
)
@pytest.mark.parametrize("name", ["embeddings.parquet", "output.parquet"])
def test_parquet_may_hold_any_kind_of_list_of_numbers(read_file, name, column):
    assert read_file(name, {"id": IDS, "embedding": column}).rows == {"embeddings": ROWS}


@pytest.mark.parametrize(
    "cell",
    [
        "[0.5, -2]",
        "{0.5,-2}",
        "(0.5, -2.0)",
        "[ 5.0e-01\n -2.0e+00]",
        "0.5 -2",
        "0.5,-2",
        "0.5;-2",
        "[np.float32(0.5), np.float32(-2.0)]",
    ],
)
def test_a_cell_may_hold_a_vector_as_programs_print_it(read_file, cell):
    assert read_file("vectors.csv", f'track_id,vector\na,"{cell}"\n').rows == {
        "embeddings": [("a", [0.5, -2])]
    }


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (None, "is blank"),
        ([], "is empty"),
        ([0, 0.0], "is all zeros"),
        ([1, math.nan], "has NaN or null at index 1"),
        ([None, 1], "has NaN or null at index 0"),
        ([1, 1e39], "has infinity, or a number too large for 32 bits, at index 1"),
        ([1] * 4097, "has 4,097 numbers, and the limit is 4,096"),
    ],
)
@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_vector_that_is_of_no_use_costs_its_row(read_file, suffix, cell, reason):
    columns = {"id": ["a", "x", "b"], "vector": [VECTORS[0], cell, VECTORS[1]]}
    content = (
        columns
        if suffix == "parquet"
        else [{"id": i, "vector": v} for i, v in zip(*columns.values(), strict=True)]
    )
    outcome = read_file(f"embeddings.{suffix}", content)
    assert (outcome.rows["embeddings"], outcome.rejected) == (ROWS, [(2, f"vector {reason}")])


@pytest.mark.parametrize(
    "cell",
    [0.5, "0.5", "0,5 0,25", "[0.1 ... 0.9]", "[1,,2]", [[1, 2]], [True, False], ["a"], {"x": 1}, [10**400]],
)
def test_what_is_no_list_of_numbers_is_refused(read_file, cell):
    with pytest.raises(InvalidArgument, match="line 1: vector is not a list of numbers"):
        read_file("embeddings.jsonl", [{"id": "a", "vector": cell}])


@pytest.mark.parametrize("header", ["embedding", "features"])
def test_a_file_of_tracks_may_give_some_of_them_vectors(read_file, header):
    outcome = read_file("tracks.parquet", {"id": IDS, "title": ["A", "B"], header: [None, [0.5, 1.0]]})
    assert outcome.rows == {"tracks": [("a", "A"), ("b", "B")], "embeddings": [("b", [0.5, 1])]}
    assert not outcome.rejected


@pytest.mark.parametrize(
    ("header", "cell"), [("features", "Nina"), ("features", [7, 12]), ("vector", "north")]
)
def test_other_things_under_such_a_header_are_ignored(read_file, header, cell):
    outcome = read_file("tracks.jsonl", [{"id": "a", "title": "A", header: cell}])
    assert outcome.rows == {"tracks": [("a", "A")]}
    assert any(f'ignored columns: "{header}"' in note for note in outcome.notes)


def test_any_header_can_be_named_as_the_vector(read_file):
    outcome = read_file("x.parquet", {"id": IDS, "clap": VECTORS}, columns={"vector": "clap"})
    assert outcome.rows == {"embeddings": ROWS}


def test_a_vector_beside_a_listen_is_not_taken_for_the_tracks(read_file):
    listen = {"user_id": "ann", "track_id": "a", "title": "A", "artist": "B", "embedding": [0.5, 1]}
    assert "embeddings" not in read_file("listens.jsonl", [listen]).rows


def test_json_holds_few_vectors_as_objects_at_a_time(read_file, monkeypatch):
    monkeypatch.setattr(json_records, "_FRAME_LIST_ITEMS", 150)
    outcome = read_file("embeddings.jsonl", [{"id": n, "vector": [n, 1]} for n in range(250)])
    assert [len(batch.rows) for batch in outcome.batches] == [100, 100, 50]
    assert outcome.rows["embeddings"] == [(str(n), [n, 1]) for n in range(250)]
