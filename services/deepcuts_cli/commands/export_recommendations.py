"""`deepcuts export-recommendations`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from deepcuts import HEARD_ALLOW, HEARD_EXCLUDE, HEARD_ONLY, RecommendRequest, limits
from deepcuts.client import AlgorithmName, IntentName, algorithm_value, intent_value
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_cli.commands import filter_options as filters
from deepcuts_cli.connecting import CONNECT_SECONDS, connect
from deepcuts_cli.options import Address, PageSize, ShardText, option
from deepcuts_cli.output import progress, say
from deepcuts_core.catalogue.shards import Shard

_HEARD = {"exclude": HEARD_EXCLUDE, "allow": HEARD_ALLOW, "only": HEARD_ONLY}


def export_recommendations(
    file: Annotated[Path, typer.Argument(help="The Parquet file to write.")],
    page_size: PageSize = 30,
    intent: Annotated[IntentName | None, option("--intent", "Unset is a mix.")] = None,
    heard: Annotated[
        Literal["exclude", "allow", "only"], option("--heard", "Whether a listener's own tracks may come.")
    ] = "exclude",
    algorithm: Annotated[AlgorithmName | None, option("--algorithm", "Unset is the best available.")] = None,
    discovery: Annotated[float | None, option("--discovery", "From best-known (0) to deep cuts (1).")] = None,
    language: filters.Language = None,
    with_tag: filters.WithTag = None,
    without_tag: filters.WithoutTag = None,
    attribute: filters.WithAttribute = None,
    without_attribute: filters.WithoutAttribute = None,
    without_artist: filters.WithoutArtist = None,
    min_year: filters.MinYear = 0,
    max_year: filters.MaxYear = 0,
    released_since: filters.ReleasedSince = "",
    max_per_artist: Annotated[
        int | None, option("--max-per-artist", "0 lifts the cap.", min=0, max=limits.PAGE_SIZE)
    ] = None,
    random_seed: Annotated[
        int | None, option("--random-seed", "Vary the results.", min=0, max=2**64 - 1)
    ] = None,
    smooth: Annotated[bool, option("--smooth", "Order the tracks for smooth transitions.")] = False,
    variant: Annotated[str, option("--variant", "The label that `deepcuts outcomes` counts under.")] = "",
    shard: ShardText = "0/1",
    parallel: Annotated[int, option("--parallel", "How many calls to make at once.", min=1, max=64)] = 2,
    force: Annotated[bool, option("--force", "Replace the file if it exists.")] = False,
    address: Address = None,
) -> None:
    """Write every listener's recommendations to a Parquet file.

    If the server has tokens, this needs the replica token or the write token.
    """
    from deepcuts_recommender.exporting import job

    own_shard = Shard.parse(shard)
    if file.exists() and not file.is_file():
        raise InvalidArgument(f"{file} is not a regular file. Name one, such as mixes.parquet")
    if file.exists() and not force:
        raise FailedPrecondition(f"{file} already exists. Choose another name, or pass --force")
    template = RecommendRequest(
        intent=intent_value(intent),
        algorithm=algorithm_value(algorithm),
        discovery=discovery,
        filter=filters.filter_of(
            language,
            with_tag,
            without_tag,
            attribute,
            without_attribute,
            without_artist,
            min_year,
            max_year,
            released_since,
        ),
        page_size=page_size,
        random_seed=random_seed,
        smooth_order=smooth,
        variant=variant,
    )
    template.filter.heard = _HEARD[heard]
    if max_per_artist is not None:
        template.filter.max_per_artist = max_per_artist
    with connect(address, "tag_graph") as client, progress("Exporting", logged=True) as show:
        client.recommender.wait(CONNECT_SECONDS)
        summary = job.export_recommendations(
            client, template, file, shard=own_shard, parallel=parallel, show=show
        )
    filters.report_unknown(sorted(summary.unknown_attributes))
    say(f"Wrote {summary.rows:,} recommendations for {summary.listeners:,} listeners to {file}.")
    if summary.empty:
        say(f"Listeners with no rows, since no track passed the filter and --heard: {summary.empty:,}.")
