"""Runs benchmarks on loopback. A run of all of them rewrites the manual's figures."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.running import Job, run_jobs
from benchmarks.stack import forget_other_servers, run_command

# The size of a generated catalogue or the name of a folder of public data, and what runs on it.
Step = tuple[int | str, Sequence[str]]

PAGES = sorted(Path(__file__).parents[1].glob("docs/*.md"))
# Order matters: `importing` needs an untouched deployment, and `blend` trains what later ones call.
_AT_FULL_SIZE = (
    "importing",
    "traversal",
    "search",
    "blend",
    "defaults",
    "overload",
    "kernel_targets",
    "scoring",
    "sweep",
    "edits",
    "language",
    "whole_server",
    "transports",
)
# These measure wall time, so each has the machine to itself.
TIMED: list[Step] = [
    (100_000, ("starting", "importing", "search", "sweep", "embeddings")),
    (1_000_000, _AT_FULL_SIZE),
    ("languages", ("language",)),
]
# These measure quality, memory or CPU time. They come last, two steps at a time and the longest first.
UNTIMED: list[Step] = [
    ("nowplaying", ("intents", "bounds")),
    ("languages", ("language_quality",)),
    ("radio", ("intents", "quality", "findings")),
    (100_000, ("footprint",)),
    ("audio", ("scanning", "sung")),
    (100_000, ("vectors",)),
    ("hetrec", ("intents", "quality", "findings")),
    (100_000, ("churn",)),
    ("scrobbles", ("intents",)),
    ("msd", ("findings",)),
]
# Each takes up to an hour, and runs only by name. They are by size of the generated catalogue too.
LONG = {100_000: ("soak",), 10_000_000: ("scale",)}
PUBLIC = sorted({source for source, _ in (*TIMED, *UNTIMED) if isinstance(source, str)})
_ALONE = {name for _, names in (*TIMED, *LONG.items()) for name in names}
NAMES = sorted(_ALONE.union(*(names for _, names in UNTIMED)))


def _jobs(steps: Iterable[Step], names: Sequence[str] | None, public: Path | None) -> list[Job]:
    jobs = []
    for source, own in steps:
        data = source if isinstance(source, int) else public and public / source
        if data and (kept := [one for one in own if not names or one in names]):
            jobs.append(Job(data, kept))
    return jobs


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
    if chosen := data or tracks:
        alone, side_by_side = [Job(chosen, names or _AT_FULL_SIZE)], []
    else:
        alone = _jobs([*TIMED, *(LONG.items() if names else ())], names, public)
        side_by_side = _jobs(UNTIMED, names, public)
    if not (alone or side_by_side):
        raise typer.BadParameter("these need real data: add --public or --data")

    forget_other_servers()
    if any(_ALONE.intersection(job.names) for job in alone):
        # It compiles every kernel, so that no timing does.
        run_command("demo")
    if failed := run_jobs(alone, side_by_side, PAGES if write or not (names or chosen) else ()):
        raise SystemExit(f"Failed: {'; '.join(failed)}")


if __name__ == "__main__":
    typer.run(main)
