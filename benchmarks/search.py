"""Search, beside a Recommend call and beside tantivy."""

import random
from string import ascii_lowercase

from benchmarks.cases import seed_lists
from benchmarks.measuring import beside, median_milliseconds
from benchmarks.peers.full_text import TantivySearch
from benchmarks.stack import Bench
from deepcuts_core.catalogue.snapshot import GRAPH_PARTS, WORD_PARTS
from deepcuts_core.replica.source import RemoteSource, current_log, load_catalogue
from deepcuts_tag_graph.search.searching import search

_REQUESTS = 301
_PAGE = 30


def _with_typo(name: str, rng: random.Random) -> str:
    at = rng.randrange(len(name))
    return name[:at] + rng.choice(ascii_lowercase) + name[at + 1 :]


def run(bench: Bench) -> None:
    client, ranker = bench.deployment.catalogue, bench.deployment.ranker
    source = RemoteSource(client.tag_graph)
    catalogue, peer = (
        load_catalogue(source, current_log(source), GRAPH_PARTS | WORD_PARTS),
        TantivySearch(bench.data),
    )
    requests, rng = seed_lists(bench.data, 1, _REQUESTS), random.Random(0)
    tracks = [client.get_track(seeds[0]) for seeds in requests]
    artists = [track.artist or track.title for track in tracks]
    kinds = {
        "An artist": artists,
        "Artist and title": [f"{track.artist} {track.title}" for track in tracks],
        "An unfinished artist": [name[: max(len(name) - 3, 2)] for name in artists],
        "An artist with a typo": [_with_typo(name, rng) for name in artists],
        "Up to three tags": [" ".join(tag.tag for tag in rng.choices(track.tags, k=3)) for track in tracks],
    }
    for kind, queries in kinds.items():
        ms = median_milliseconds(
            {
                "search": lambda case: client.search(case[0], page_size=_PAGE),
                "recommend": lambda case: ranker.recommend(case[1], algorithm="tf-idf", page_size=_PAGE),
                "ours": lambda case: [
                    catalogue.metadata(row) for row in search(catalogue, case[0], _PAGE)[0].tolist()
                ],
                "tantivy": lambda case: peer(case[0], _PAGE),
            },
            list(zip(queries, requests, strict=True)),
        )
        cells = {
            "`SearchTracks`": f"{ms['search']:.2f}",
            "`Recommend`": beside(ms["recommend"], ms["search"]),
            "In process": f"{ms['ours']:.2f}",
            "tantivy in process": beside(ms["tantivy"], ms["ours"]),
        }
        bench.record("search", {"Catalogue": bench.label, "Query": kind}, cells)
