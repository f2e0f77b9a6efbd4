"""Options that several commands share."""

from typing import Annotated, Any

import typer

from deepcuts import limits
from deepcuts.channels import DEFAULT_ADDRESS
from deepcuts.errors import InvalidArgument


def option(flag: str, explanation: str, *short: str, **settings: Any) -> Any:
    """An option that can also be set through its DEEPCUTS_* variable."""
    variable = "DEEPCUTS_" + flag.removeprefix("--").upper().replace("-", "_")
    return typer.Option(flag, *short, help=explanation, envvar=variable, **settings)


# The client reads the variables itself, since each service has one of its own too.
Address = Annotated[
    str | None,
    typer.Option(
        "--address",
        metavar="HOST:PORT",
        help=f"The server.  [env var: DEEPCUTS_ADDRESS; default: {DEFAULT_ADDRESS}]",
    ),
]
AsJson = Annotated[bool, option("--json", "Print JSON.")]
Columns = Annotated[
    list[str] | None,
    option("--column", "Which header holds a column. May be repeated.", metavar="COLUMN=HEADER"),
]
PublishNothing = Annotated[bool, option("--dry-run", "Train and validate, but publish nothing.")]
Encoding = Annotated[str | None, option("--encoding", "The text encoding, such as shift_jis.")]
RandomSeed = Annotated[int, option("--random-seed", "The same value repeats a run.", min=0, max=2**63)]
PageSize = Annotated[int, option("--page-size", "How many tracks.", "-n", min=1, max=limits.PAGE_SIZE)]
# For `Shard.parse`.
ShardText = Annotated[
    str, option("--shard", "Do only part I of N, counting from 0. The parts make up one run.", metavar="I/N")
]


def pairs(flag: str, given: list[str] | None, example: str) -> list[tuple[str, str]]:
    if wrong := [pair for pair in given or () if "=" not in pair]:
        raise InvalidArgument(f"{flag} takes a name, = and a value, such as {example}, not {wrong[0]!r}")
    return [pair.partition("=")[::2] for pair in given or ()]
