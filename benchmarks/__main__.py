"""Runs benchmarks on loopback. A run of all of them rewrites the manual's figures."""

import tempfile
import time
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.figures import Figures
from benchmarks.sizing import MEASURED_TRACKS
from benchmarks.stack import Bench, forget_other_servers, run_command
from deepcuts_cli.demo.fiction import write_catalogue

PAGES = sorted(Path(__file__).parents[1].glob("docs/*.md"))
# By size of the generated catalogue. Order matters: `blend` trains what later ones call.
GENERATED = {
    100_000: (
        "starting",
        "importing",
        "search",
        "sweep",
        "edits",
        "churn",
        "vectors",
        "embeddings",
        "footprint",
    ),
    MEASURED_TRACKS: (
        "traversal",
        "search",
        "importing",
        "blend",
        "scoring",
        "sweep",
        "language",
        "overload",
        "edits",
    ),
}
# Generated data says nothing of quality. These are by folder of public data.
PUBLIC = {
    "hetrec": ("quality", "intents", "findings"),
    "radio": ("quality", "intents", "findings"),
    "nowplaying": ("intents", "bounds"),
    "scrobbles": ("intents",),
    "audio": ("scanning", "sung"),
    "msd": ("findings",),
    "languages": ("language", "language_quality"),
}
# Each takes an hour or more, and runs only by name. They are by size of the generated catalogue too.
LONG = {100_000: ("soak",)}
_UNTIMED = {"scanning", "sung", "quality", "intents", "findings"}
NAMES = sorted({name for plan in (GENERATED, PUBLIC, LONG) for names in plan.values() for name in names})


def _run(names: Sequence[str], data: Path | int, figures: Figures) -> list[str]:
    """Returns the names of those that failed. One failure does not stop the others."""
    label, failed = data.resolve().name if isinstance(data, Path) else f"{data:,} tracks", []
    with tempfile.TemporaryDirectory() as scratch:
        folder = data if isinstance(data, Path) else Path(scratch, "tables")
        if isinstance(data, int):
            write_catalogue(folder, data)
        with Bench(label, folder.resolve(), Path(scratch), figures) as bench:
            for name in names:
                print(f"\n## {time.strftime('%H:%M')} {name}, on {label}", flush=True)
                try:
                    import_module(f"benchmarks.{name}").run(bench)
                    figures.publish()
                except Exception:
                    traceback.print_exc()
                    failed.append(f"{name} on {label}")
    return failed


def main(
    names: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of: {', '.join(NAMES)}. Unset runs all but the long ones."),
    ] = None,
    tracks: Annotated[int | None, typer.Option(help="Run on a generated catalogue of this size.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="Or on this folder of Parquet tables.", exists=True)
    ] = None,
    public: Annotated[
        Path | None, typer.Option(help=f"Also run on this folder's {', '.join(PUBLIC)}.", exists=True)
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Put a partial run's figures in the manual.")
    ] = False,
) -> None:
    if unknown := set(names or ()) - set(NAMES):
        raise typer.BadParameter(f"no such benchmark: {', '.join(sorted(unknown))}")
    if public and (missing := [folder for folder in PUBLIC if not (public / folder).is_dir()]):
        raise typer.BadParameter(f"{public} has no folder named {', '.join(missing)}")
    plan: dict[Path | int, Sequence[str]] = {}
    plan |= GENERATED.items()
    if public:
        plan |= ((public / folder, own) for folder, own in PUBLIC.items())
    if chosen := data or tracks:
        plan = {chosen: names or GENERATED[MEASURED_TRACKS]}
    elif names:
        plan |= ((size, (*plan.get(size, ()), *own)) for size, own in LONG.items())
        plan = {
            source: kept for source, own in plan.items() if (kept := [one for one in own if one in names])
        }
    if not plan:
        raise typer.BadParameter("these need real data: add --public or --data")

    forget_other_servers()
    if not _UNTIMED.issuperset(name for own in plan.values() for name in own):
        # It compiles every kernel, so that no timing does.
        run_command("demo")
    figures = Figures(PAGES if write or not (names or chosen) else ())
    if failed := [one for source, own in plan.items() for one in _run(own, source, figures)]:
        raise SystemExit(f"Failed: {'; '.join(failed)}")


if __name__ == "__main__":
    typer.run(main)
