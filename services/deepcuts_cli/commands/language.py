"""`deepcuts language train`, `tag` and `evaluate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from deepcuts import Client
from deepcuts.errors import InvalidArgument
from deepcuts.language.v1.language_pb2 import METHOD_TEXT_ONLY
from deepcuts_cli.commands.language_predict import UNTRAINED, MinConfidence, predict
from deepcuts_cli.connecting import await_replicas, connect
from deepcuts_cli.options import Address, AsJson, PublishNothing, RandomSeed, ShardText, option
from deepcuts_cli.output import print_json, progress, say
from deepcuts_cli.reports import write_report
from deepcuts_core.catalogue.shards import Shard
from deepcuts_core.music.codes import UNDETERMINED, language_code

if TYPE_CHECKING:
    from deepcuts_language.training.job import Training
    from deepcuts_language.training.tagging import Tagging

app = typer.Typer(help="Tell what language songs are in.", no_args_is_help=True, rich_markup_mode=None)

Languages = Annotated[
    list[str] | None,
    option("--languages", "Only these languages, as in de,fi. May be repeated.", metavar="CODES"),
]


@app.command()
def train(
    method: Annotated[
        Literal["default", "thesis"], option("--method", "Ours, or Roxbergh's as it stands.")
    ] = "default",
    languages: Languages = None,
    lyrics_labels: Annotated[
        Literal["if-few", "always", "never"],
        option("--lyrics-labels", "When to label songs by their lyrics."),
    ] = "if-few",
    dry_run: PublishNothing = False,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Learn from the catalogue's labelled songs, and publish the model."""
    from_lyrics = None if lyrics_labels == "if-few" else lyrics_labels == "always"
    with connect(address, "tag_graph") as client:
        training = train_with_progress(
            client, method, _codes(languages), from_lyrics, publish=not dry_run, logged=True
        )
    if not json:
        print_training(training)
        return
    model = training.model
    record = {name: getattr(model, name) for name in ("version", "given_labels", "model_labelled")}
    record |= {"method": method, "languages": model.classifier.languages, **model.thresholds.record()}
    validation = training.validation and training.validation.record()
    print_json(
        record | {"size_bytes": training.size_bytes, "validation": validation, "revision": training.revision}
    )


def train_with_progress(
    client: Client,
    method: str = "default",
    languages: Sequence[str] = (),
    from_lyrics: bool | None = None,
    *,
    publish: bool = True,
    logged: bool = False,
) -> Training:
    with progress("Training", logged=logged) as report:
        from deepcuts_language.methods.model import Method
        from deepcuts_language.training import job

        training = job.train(
            client.tag_graph,
            Method[method.upper()],
            languages=languages,
            from_lyrics=from_lyrics,
            publish=publish,
            progress=report,
        )
        if training.revision is not None:
            report("Waiting for the replicas")
            await_replicas(client, training.revision)
    return training


def print_training(training: Training) -> None:
    model = training.model
    lyrics = (
        f", and {model.model_labelled:,} model-labelled from their lyrics" if model.model_labelled else ""
    )
    say(
        f"Learned {len(model.classifier.languages)} languages from {model.given_labels:,} labelled "
        f"songs{lyrics}."
    )
    if (held := training.validation) and held.songs:
        say(
            f"On {held.songs:,} held-out songs, by title, artist, album and genres: {held.accuracy:.1%} "
            "right. "
            f"It answers {held.answered:.1%} of them, at {held.precision:.1%} precision."
        )
    outcome = (
        "Dry run: nothing was published"
        if training.revision is None
        else f"Published as revision {training.revision}"
    )
    say(
        f"{outcome}. The model takes {training.size_bytes / 1e6:.1f} MB, and its threshold is "
        f"{model.thresholds.min_confidence}."
    )


@app.command()
def tag(
    min_confidence: MinConfidence = None,
    shard: ShardText = "0/1",
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Predict every track's language, for filters to use where no label is given."""
    own_shard = Shard.parse(shard)
    with connect(address, "tag_graph") as client:
        tagging = tag_with_progress(client, min_confidence, own_shard, logged=True)
    if json:
        print_json({"model": tagging.model.version, "answers": tagging.answers, "revision": tagging.revision})
    else:
        print_tagging(tagging)


def tag_with_progress(
    client: Client, min_confidence: float | None = None, shard: Shard | None = None, *, logged: bool = False
) -> Tagging:
    with progress("Labelling", logged=logged) as report:
        from deepcuts_language.training.tagging import tag

        tagging = tag(client.tag_graph, min_confidence, report, shard or Shard())
        await_replicas(client, tagging.revision)
    return tagging


def print_tagging(tagging: Tagging) -> None:
    counts = ", ".join(f"{count:,} {language}" for language, count in tagging.answers.most_common())
    say(f"Labelled {tagging.answers.total():,} tracks as revision {tagging.revision}: {counts}.")
    if int(tagging.model.method) == METHOD_TEXT_ONLY:
        say(UNTRAINED, "yellow")


app.command()(predict)


@app.command()
def evaluate(
    out: Annotated[
        Path, option("--out", "The folder for the report.", metavar="DIR", file_okay=False)
    ] = Path("deepcuts-language-report"),
    languages: Languages = None,
    balance: Annotated[
        int | None,
        option(
            "--balance", "At most this many songs a language. 0 means as many as the smallest has.", min=0
        ),
    ] = None,
    split: Annotated[Literal["artist", "random"], option("--split", "How a fifth is held out.")] = "artist",
    study_songs: Annotated[
        int,
        option("--study-songs", "The most training songs for the feature and classifier studies.", min=100),
    ] = 20_000,
    random_seed: RandomSeed = 0,
    address: Address = None,
) -> None:
    """Run the thesis's studies on the catalogue, for its method and ours. The served model is left alone."""
    from deepcuts_core.reports.report import refuse_foreign

    refuse_foreign(out)
    with connect(address, "tag_graph") as client, progress("Evaluating") as report_progress:
        from deepcuts_language.studies import job

        settings = job.Settings(_codes(languages), balance, split, study_songs, random_seed)
        report = job.evaluate(client.tag_graph, settings, report_progress)
    write_report(report, out, "methods")


def _codes(given: list[str] | None) -> list[str]:
    names = [name.strip() for text in given or () for name in text.split(",") if name.strip()]
    if wrong := [name for name in names if language_code(name) in (None, UNDETERMINED)]:
        raise InvalidArgument(f"--languages takes codes such as de,fi, not {wrong[0]!r}")
    return sorted({str(language_code(name)).partition("-")[0] for name in names})
