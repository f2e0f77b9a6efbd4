"""Extrapolates measured memory to catalogues that are too large to measure."""

from benchmarks.stack import Bench

MEASURED_TRACKS = 1_000_000


def record_size(bench: Bench, what: str, tracks: int, size: int) -> None:
    # The sweep and the edits add a few tracks.
    if round(tracks / MEASURED_TRACKS, 1) == 1:
        gigabytes = size / 1e9
        larger = {f"{times} million": f"{times * gigabytes:.0f} GB" for times in (10, 100)}
        bench.record("sizing", {"Memory of": what}, {"1 million tracks": f"{gigabytes:.2f} GB", **larger})
