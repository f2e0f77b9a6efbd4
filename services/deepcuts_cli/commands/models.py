"""`deepcuts models`, and its `use`, `export` and `import`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from deepcuts import Client
from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1.model_pb2 import UseModelRequest
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_cli.commands.language import print_tagging, tag_with_progress
from deepcuts_cli.connecting import await_replicas, connect
from deepcuts_cli.options import Address, AsJson, option
from deepcuts_cli.output import print_json, print_table, progress, say

if TYPE_CHECKING:
    from deepcuts_core.catalogue.schema import Tables

app = typer.Typer(help="List, roll back, export and import trained models.", rich_markup_mode=None)

Name = Annotated[
    Literal["ranker", "language"] | None,
    typer.Option("--name", help="Which kind of model. The ranker is the blend."),
]
KeepPredictions = Annotated[
    bool, option("--keep-predictions", "Do not tag again after switching the language model.")
]


@app.callback(invoke_without_command=True)
def models(context: typer.Context, json: AsJson = False, address: Address = None) -> None:
    if context.invoked_subcommand:
        # Options may come before the subcommand too.
        context.default_map = {context.invoked_subcommand: {"json": json, "address": address}}
    else:
        list_(json, address)


@app.command("list")
def list_(json: AsJson = False, address: Address = None) -> None:
    """Show the kept models. `deepcuts models` alone does the same."""
    with connect(address, "tag_graph") as client:
        kept = client.models()
    if json:
        print_json(
            [{field.name: getattr(one, field.name) for field in one.DESCRIPTOR.fields} for one in kept]
        )
    elif kept:
        rows = [(one.name, one.version, f"{one.size_bytes / 1e6:.1f}", "in use" * one.in_use) for one in kept]
        print_table(("Model", "Version", "MB", "State"), rows, numeric=["MB"])
    else:
        say("No model is trained. Run `deepcuts train` or `deepcuts language train`.")


@app.command()
def use(
    version: Annotated[str, typer.Argument(help="As `deepcuts models` shows it.")],
    name: Name = None,
    keep_predictions: KeepPredictions = False,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Roll back or forward to a kept model, and wait until it is served."""
    with connect(address, "tag_graph") as client:
        # With no deadline, since a running import goes first.
        with progress("Switching"), client.tag_graph:
            stub = TagGraphServiceStub(client.tag_graph.channel)
            used = stub.UseModel(UseModelRequest(version=version, name=name or ""))
        _finish_switch(client, used.model.name, version, used.revision, keep_predictions, json)


@app.command()
def export(
    version: Annotated[str, typer.Argument(help="Unset means the model in use.", show_default=False)] = "",
    file: Annotated[Path | None, typer.Argument(help="Unset means NAME-VERSION.zip.")] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The same as FILE.", metavar="FILE")] = None,
    name: Name = None,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Write a kept model to a file."""
    from deepcuts_core.model_files.archive import write_model_file
    from deepcuts_core.model_files.moving import export_model

    if not file and Path(version).suffix.lower() == ".zip":
        version, file = "", Path(version)
    if file and out:
        raise InvalidArgument("give FILE or --out, not both")
    with connect(address, "tag_graph") as client, progress("Exporting"):
        model = export_model(client.tag_graph, version, name or "")
        path = file or out or Path(f"{model.name}-{''.join(filter(str.isalnum, model.version))}.zip")
        write_model_file(model, path)
    if json:
        print_json({"name": model.name, "version": model.version, "file": str(path)})
    else:
        say(f"Wrote the {model.name} model {model.version} to {path}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="From `deepcuts models export`.")],
    force: Annotated[
        bool,
        typer.Option("--force", help="Trust that equal track ids mean the same tracks in both catalogues."),
    ] = False,
    keep_predictions: KeepPredictions = False,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Put an exported model in use, and wait until it is served."""
    from deepcuts_core.model_files.archive import read_model_file
    from deepcuts_core.model_files.moving import import_model

    model = read_model_file(file)
    _check(file, model.name, model.parts)
    with connect(address, "tag_graph") as client:
        with progress("Importing"):
            revision = import_model(client.tag_graph, model, trust_ids=force)
        _finish_switch(client, model.name, model.version, revision, keep_predictions, json)


def _check(file: Path, name: str, parts: Tables) -> None:
    """Loads the model as its service would."""
    try:
        if name == "language":
            from deepcuts_language.methods.model import read_model

            read_model(parts)
        else:
            from deepcuts_recommender.rankers.blend.checking import check_parts

            check_parts(parts)
    # ONNX Runtime's errors have no base class of their own.
    except Exception as error:
        raise InvalidArgument(
            f"this deepcuts cannot use the {name} model in {file} ({error!r:.200}). Nothing was changed. "
            "If a later release trained it, upgrade deepcuts"
        ) from None


def _finish_switch(
    client: Client, name: str, version: str, revision: int, keep_predictions: bool, json: bool
) -> None:
    """Filters read stored predictions, so those of the replaced language model are made again."""
    with progress("Waiting for the replicas"):
        await_replicas(client, revision)
    if not json:
        say(f"The {name} model {version} is in use from revision {revision}.")
    tagging = None
    if name == "language" and not keep_predictions:
        from deepcuts_language.training.tagging import has_outdated_predictions

        if has_outdated_predictions(client.tag_graph, version):
            tagging = tag_with_progress(client, logged=True)
    if json:
        print_json({"name": name, "version": version, "revision": revision, "tagged": tagging is not None})
    elif tagging:
        print_tagging(tagging)
