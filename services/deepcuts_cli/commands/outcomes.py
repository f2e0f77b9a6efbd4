"""`deepcuts outcomes`."""

from typing import Annotated, Any

from deepcuts.evaluation.v1.evaluation_pb2 import Interval, Outcome
from deepcuts_cli.connecting import connect
from deepcuts_cli.options import Address, AsJson, option
from deepcuts_cli.output import as_json, complain, print_json, print_table, say

_COUNTS = ("listeners", "listens", "plays", "skips", "saves")


def outcomes(
    variants: Annotated[
        list[str] | None, option("--variant", "Compare only these variants. May be repeated.")
    ] = None,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Show plays, skips and saves by variant, and which variant won."""
    with connect(address, "evaluation") as client:
        response = client.outcomes(variants or ())
    for missing in sorted(set(variants or ()) - {outcome.variant for outcome in response.outcomes}):
        complain(f"No listen has come back for the variant {missing!r}.")
    if json:
        print_json(list(map(_as_json, response.outcomes)))
        return
    if response.outcomes:
        header = (*(name.title() for name in _COUNTS), "Skip rate (95%)", "Save rate (95%)")
        print_table(("Variant", *header), map(_row, response.outcomes), numeric=header[: len(_COUNTS)])
    say(response.verdict)


def _as_json(outcome: Outcome) -> dict[str, Any]:
    """Protobuf's JSON would give the counts as text."""
    sources = [as_json(source) | {"listens": source.listens} for source in outcome.sources]
    return as_json(outcome) | {name: getattr(outcome, name) for name in _COUNTS} | {"sources": sources}


def _row(outcome: Outcome) -> tuple[str, ...]:
    return (
        outcome.variant or "(none)",
        *(f"{getattr(outcome, name):,}" for name in _COUNTS),
        _rate(outcome.skip_rate, outcome.skip_rate_interval),
        _rate(outcome.save_rate, outcome.save_rate_interval),
    )


def _rate(rate: float, interval: Interval) -> str:
    return f"{rate:.1%} ({100 * interval.low:.1f} to {100 * interval.high:.1f})"
