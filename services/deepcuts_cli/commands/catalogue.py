"""`deepcuts search` and `deepcuts status`."""

from typing import Annotated

import typer

from deepcuts import Client
from deepcuts.errors import DeepcutsError
from deepcuts.recommender.v1.recommender_pb2 import Algorithm
from deepcuts.tag_graph.v1.browse_pb2 import SearchTracksRequest
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_cli.commands import filter_options as filters
from deepcuts_cli.connecting import connect
from deepcuts_cli.options import Address, AsJson, PageSize, option
from deepcuts_cli.output import as_json, print_json, print_table, print_tracks, say

_COUNTS = {
    "tracks": "Tracks",
    "tagged_tracks": "Tagged tracks",
    "tags": "Tags",
    "edges": "Track-tag edges",
    "listeners": "Listeners",
    "listens": "Listens",
    "playlists": "Playlists",
    "embeddings": "Embeddings",
    "embedding_length": "Embedding length",
}


def search(
    words: Annotated[list[str], typer.Argument(help="Words from a title, artist, album, tag or lyrics.")],
    every_word: Annotated[
        bool, option("--every-word", "Only tracks with every word, whole and as spelled.")
    ] = False,
    language: filters.Language = None,
    with_tag: filters.WithTag = None,
    without_tag: filters.WithoutTag = None,
    attribute: filters.WithAttribute = None,
    without_attribute: filters.WithoutAttribute = None,
    without_artist: filters.WithoutArtist = None,
    min_year: filters.MinYear = 0,
    max_year: filters.MaxYear = 0,
    released_since: filters.ReleasedSince = "",
    page_size: PageSize = 30,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Find tracks. The last word may be unfinished, and a word may have a typo."""
    filter_ = filters.filter_of(
        language,
        with_tag,
        without_tag,
        attribute,
        without_attribute,
        without_artist,
        min_year,
        max_year,
        released_since,
    )
    request = SearchTracksRequest(
        query=" ".join(words), filter=filter_, every_word=every_word, page_size=page_size
    )
    with connect(address, "tag_graph") as client, client.tag_graph:
        response = TagGraphServiceStub(client.tag_graph.channel).SearchTracks(request, timeout=client.timeout)
    filters.report_unknown(unknown := list(response.unknown_attributes))
    tracks = response.tracks
    if json:
        print_json({"tracks": [as_json(track) for track in tracks], "unknown_attributes": unknown})
    elif tracks:
        print_tracks(tracks, Album=[track.album for track in tracks])
    else:
        say("No track matches.")


def status(json: AsJson = False, address: Address = None) -> None:
    """Show the size of the catalogue, and the state of the store and the services."""
    with connect(address, "tag_graph") as client:
        statistics, recommender = client.statistics(), _recommender_state(client)
        language = _language_state(client)
    counts = {name: getattr(statistics, name) for name in _COUNTS}
    store = statistics.store
    if json:
        # Protobuf's JSON would give 64-bit numbers as text.
        store_json = as_json(store) | {
            "snapshot_bytes": store.snapshot_bytes,
            "pending_edits": store.pending_edits,
        }
        print_json(
            {"revision": statistics.revision, **counts, "store": store_json}
            | {"recommender": recommender, "language": language}
        )
        return
    rows = [(_COUNTS[name], f"{count:,}") for name, count in counts.items()]
    rows += [
        ("Store", f"{store.kind}, format {store.format}, snapshot of {store.snapshot_bytes / 1e6:,.1f} MB"),
        ("Edits since the snapshot", f"{store.pending_edits:,}"),
        ("Recommender", recommender),
        ("Language", language),
    ]
    print_table(("Revision", str(statistics.revision)), rows)
    for warning in store.warnings:
        say(f"Warning: {warning}", "yellow")
    if not statistics.tracks:
        say("The catalogue is empty. Fill it with `deepcuts import PATH`.")


def _language_state(client: Client) -> str:
    try:
        replica = client.language_replica()
    except DeepcutsError as error:
        return str(error)
    songs = replica.given_labels + replica.model_labelled
    trained = f"model of {len(replica.languages)} languages trained {replica.model.version}"
    return (
        f"serving revision {replica.revision}, {trained if songs else replica.problem or 'from text alone'}"
    )


def _recommender_state(client: Client) -> str:
    try:
        replica = client.replica()
    except DeepcutsError as error:
        return str(error)
    default = Algorithm.Name(replica.default_algorithm).removeprefix("ALGORITHM_").lower().replace("_", "-")
    trained = f"ranker trained {replica.ranker_version}" if replica.ranker_version else "no trained ranker"
    return f"serving revision {replica.revision}, {default} by default, {trained}"
