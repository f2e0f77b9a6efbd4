import numpy as np

from deepcuts.tag_graph.v1 import sync_pb2
from tests.harness.languages import catalogue_of


def test_named_tags_follow_edits():
    tags = [("a", "folk", 1), ("b", "pop", 1), ("b", "rock", 2), ("c", "jazz", 1)]
    catalogue = catalogue_of({"tracks": [("a",), ("b",), ("c",), ("d",)], "tags": tags})
    for track_id, tag in (("c", "soul"), ("e", "dub"), ("c", "funk")):
        edit = sync_pb2.Edit()
        edit.upsert_tracks.tracks.add(track_id=track_id).tags.add(tag=tag, weight=3)
        catalogue = catalogue.apply([edit])
    assert [catalogue.graph.named_tags(row) for row in [*catalogue.rows("abcde"), 99]] == [
        (("folk", 1),),
        (("rock", 2), ("pop", 1)),
        (("funk", 3),),
        (),
        (("dub", 3),),
        (),
    ]
    for rows in ([], catalogue.rows("ab"), catalogue.rows("ec"), catalogue.rows("abcde")):
        together = catalogue.graph.named_tags_of_each(np.array(rows, np.int32))
        assert together == list(map(catalogue.graph.named_tags, rows))
