"""The experiment's sampled queries."""

from deepcuts import Tag, Track
from deepcuts_evaluation.experiment.inputs import sampled_queries


def test_a_query_takes_the_strongest_tags_and_the_alphabet_does_not_break_ties(empty):
    tags = [Tag(tag="strong", weight=2), *(Tag(tag=name, weight=1) for name in ("a", "m", "z"))]
    empty.client.upsert_tracks(Track(track_id=str(number), artist="Band", tags=tags) for number in range(40))
    assert set(sampled_queries(empty.client, 40, 0)) == {"Band strong a", "Band strong m", "Band strong z"}
