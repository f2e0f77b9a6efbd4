"""`deepcuts score`, `deepcuts experiment` and `deepcuts evaluate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from deepcuts import Client
from deepcuts.errors import InvalidArgument
from deepcuts.evaluation.v1.evaluation_pb2 import ScorePlaylistsResponse
from deepcuts_cli.connecting import connect
from deepcuts_cli.options import Address, AsJson, Encoding, RandomSeed, option
from deepcuts_cli.output import as_json, complain, print_json, print_table, progress, say
from deepcuts_cli.reports import write_report

_M3U = (".m3u", ".m3u8")
_MOST_INPUTS = 2000


def score(
    items: Annotated[list[str], typer.Argument(help="Track ids that make one playlist, or M3U files.")],
    play_threshold: Annotated[
        float | None, option("--play-threshold", "More plays than this is a like.")
    ] = None,
    encoding: Encoding = None,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Score playlists by co-listening, novelty and diversity."""
    with connect(address, "evaluation") as client:
        ids = [item for item in items if not item.lower().endswith(_M3U)]
        playlists: dict[str, tuple[list[str], list[str]]] = {"ids": (ids, [])} if ids else {}
        playlists |= {item: _matched(client, Path(item), encoding) for item in items if item not in ids}
        response = client.score_playlists(
            [track_ids for track_ids, _ in playlists.values()], play_threshold=play_threshold
        )
    for one, (name, (_, unmatched)) in zip(response.scores, playlists.items(), strict=True):
        one.unknown_track_ids.extend(unmatched)
        for missing in one.unknown_track_ids:
            complain(f"{name}: no track matches {missing!r}.")
    if json:
        scores = [
            {"playlist": name, **as_json(one), "pair_count": one.pair_count}
            for name, one in zip(playlists, response.scores, strict=True)
        ]
        print_json(
            as_json(response)
            | {"scores": scores, "listener_count": response.listener_count, "revision": response.revision}
        )
    else:
        print_scores(list(playlists), response)


def print_scores(names: Sequence[str], response: ScorePlaylistsResponse) -> None:
    header = (
        "Tracks",
        "Co-listen score",
        "Pairs",
        "Novelty",
        "Tail share",
        "Artist diversity",
        "Tag coherence",
    )
    rows = [
        (
            name,
            one.track_count,
            f"{one.co_listen_score:.3g}",
            f"{one.pair_count:,}",
            f"{one.novelty:.1f} bits",
            f"{one.tail_share:.0%}",
            f"{one.artist_variety:.2f}",
            f"{one.tag_coherence:.2f}",
        )
        for name, one in zip(names, response.scores, strict=True)
    ]
    print_table(("Playlist", *header), rows, numeric=header)
    audience = (
        "playlists, which stand in for listeners"
        if response.playlists_stand_in
        else f"listeners, who like a track after more than {response.play_threshold:.3g} plays"
    )
    say(f"Against {response.listener_count:,} {audience}.", "dim")


def _matched(client: Client, path: Path, encoding: str | None) -> tuple[list[str], list[str]]:
    """The track ids of an M3U file, and the names of its songs that have none."""
    from deepcuts import limits
    from deepcuts_core.ingest.formats.text_lines import read_m3u
    from deepcuts_evaluation.scores.matching import match

    songs = read_m3u(path, encoding)
    if not 0 < len(songs) <= limits.BATCH_SIZE:
        raise InvalidArgument(
            f"{path} lists {len(songs):,} songs, and it must list 1 to {limits.BATCH_SIZE:,}"
        )
    found = [(song.name, match(client, song)) for song in songs]
    return [track_id for _, track_id in found if track_id], [name for name, track_id in found if not track_id]


def experiment(
    out: Annotated[Path, option("--out", "The folder for the report.", metavar="DIR", file_okay=False)],
    queries: Annotated[
        Path | None, option("--queries", "Your own queries, one a line.", metavar="FILE")
    ] = None,
    seeds: Annotated[
        Path | None, option("--seeds", "Your own inputs, as a playlists table.", metavar="FILE")
    ] = None,
    sample: Annotated[
        int | None, option("--sample", "Draw this many queries from the catalogue.", min=1, max=_MOST_INPUTS)
    ] = None,
    random_seed: RandomSeed = 0,
    encoding: Encoding = None,
    address: Address = None,
) -> None:
    """Run the paper's experiment of TF against TF-IDF, with its 20 queries unless you give others."""
    from deepcuts_core.ingest.formats.text_lines import read_lines
    from deepcuts_core.ingest.track_lists import read_track_lists
    from deepcuts_core.reports.report import refuse_foreign
    from deepcuts_evaluation.experiment import inputs, paper, runs, write_up

    if sum(given is not None for given in (queries, seeds, sample)) > 1:
        raise InvalidArgument("give only one of --queries, --seeds and --sample")
    refuse_foreign(out)
    lists = (
        [inputs.Input(*pair) for pair in read_track_lists(seeds, encoding=encoding).items()] if seeds else []
    )
    texts = (
        list(dict.fromkeys(read_lines(queries, encoding)))
        if queries
        else []
        if seeds or sample
        else paper.QUERIES
    )
    if len(lists) + len(texts) > _MOST_INPUTS:
        raise InvalidArgument(f"{seeds or queries} has more than {_MOST_INPUTS:,} inputs, which is the limit")
    source = str(
        queries or seeds or ("queries sampled from the catalogue" if sample else "the paper's queries")
    )
    with connect(address, "evaluation") as client, progress("Searching") as report_progress:
        texts = inputs.sampled_queries(client, sample, random_seed) if sample else texts
        done = runs.run(client, lists or inputs.searched(client, texts), random_seed, report_progress)
        report = write_up.write_up(done, client.tag_distribution(), source, random_seed)
    write_report(report, out, "methods")


def evaluate(
    out: Annotated[
        Path, option("--out", "The folder for the report.", metavar="DIR", file_okay=False)
    ] = Path("deepcuts-evaluation"),
    cases: Annotated[
        int, option("--cases", "Hold out a fifth, but no more than this.", min=10, max=20_000)
    ] = 2000,
    random_seed: RandomSeed = 0,
    export_split: Annotated[
        Path | None,
        option("--export-split", "Only write the split, for another system.", metavar="DIR", file_okay=False),
    ] = None,
    split: Annotated[Path | None, option("--split", "Use a split that was exported.", metavar="DIR")] = None,
    recommendations: Annotated[
        list[Path] | None,
        option("--recommendations", "Another system's lists for that split.", metavar="FILE"),
    ] = None,
    encoding: Encoding = None,
    address: Address = None,
) -> None:
    """Compare all rankers on held-out listeners and playlists. The served model is left alone."""
    from deepcuts_core.reports.report import refuse_foreign
    from deepcuts_evaluation.comparison import job

    if (recommendations and not split) or (split and export_split):
        raise InvalidArgument(
            "first use --export-split DIR alone, and then --split DIR with --recommendations FILE"
        )
    settings = job.Settings(cases, random_seed, split, recommendations or (), encoding)
    with connect(address, "tag_graph") as client:
        if export_split:
            count = job.export_split(client.tag_graph, settings, export_split)
            say(
                f"Wrote {count:,} cases to {export_split}. Train on its train folder, and recommend for "
                "seeds.parquet."
            )
            return
        from deepcuts_recommender.pipeline.view import PARTS
        from deepcuts_recommender.training import contenders

        refuse_foreign(out)
        with progress("Evaluating") as report_progress:
            rankers = job.Rankers(PARTS, contenders.fit_contenders, contenders.ALS)
            report = job.compare(client.tag_graph, rankers, settings, report_progress)
    write_report(report, out, "rankers")
