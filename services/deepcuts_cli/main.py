"""The entry point."""

import os
import sys
from typing import Annotated

# gRPC's core would print its own lines between our messages.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import typer

from deepcuts.errors import DeepcutsError
from deepcuts_cli.commands import (
    catalogue,
    evaluation,
    language,
    models,
    outcomes,
    recommend,
    scan,
    serve,
    train,
    transfer,
)
from deepcuts_cli.commands.export_recommendations import export_recommendations
from deepcuts_cli.demo.command import demo
from deepcuts_cli.output import complain, say
from deepcuts_cli.playground.command import playground

app = typer.Typer(
    help="A music discovery back end. Start with `deepcuts demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo)
app.command()(serve.serve)
app.command()(playground)
app.command()(scan.scan)
app.command("import")(transfer.import_)
app.command()(transfer.export)
app.command()(recommend.recommend)
app.command()(export_recommendations)
app.command()(train.train)
app.command()(evaluation.score)
app.command()(evaluation.experiment)
app.command()(evaluation.evaluate)
app.command()(outcomes.outcomes)
app.add_typer(language.app, name="language")
app.add_typer(models.app, name="models")
app.command()(catalogue.search)
app.command()(catalogue.status)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        say(f"deepcuts {version('deepcuts')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    # A title that the terminal cannot show is no reason to fail.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except DeepcutsError as error:
        complain(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        complain(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
    except UnicodeEncodeError:
        complain("Error: an argument is not valid text in this terminal's encoding")
        sys.exit(1)
