"""Which listeners and playlists are held out, and the files for testing another system on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.ingest.export import write_tables
from deepcuts_core.ingest.track_lists import read_track_lists
from deepcuts_core.kernels.arrays import among, keep
from deepcuts_core.metrics import holdout
from deepcuts_core.metrics.baskets import basket_matrix, basket_names
from deepcuts_core.metrics.intents import cases_by_intent, split_by_intent
from deepcuts_core.metrics.listening import Listening
from deepcuts_core.metrics.replays import Replay, replay_cases

_OWNER_COLUMNS = {"listens": ("listeners", "user_id"), "playlists": ("playlists", "playlist_id")}
CASE_COLUMN = "case_id"
# The files of an exported split, and the field of a case that each holds.
_CASE_FILES = {"seeds.parquet": "seeds", "wanted.parquet": "relevant"}


# By case id, which is `listeners/ID` or `playlists/ID`.
NamedCases = dict[str, holdout.Case]


@dataclass(frozen=True)
class Split:
    # What rankers may learn from.
    seen: Listening
    # Those of a mix.
    cases: NamedCases
    by_intent: dict[str, list[holdout.Case]]
    # By listener. There are some only if timed listens were split by time.
    replays: dict[str, Replay]


def draw_named_cases(catalogue: Catalogue, most_cases: int, random_seed: int) -> NamedCases:
    baskets, names = basket_matrix(catalogue), basket_names(catalogue)
    cases = holdout.draw_cases(baskets, most_cases, np.random.default_rng(random_seed))
    return {names[case.basket]: case for case in cases}


def draw_split(catalogue: Catalogue, most_cases: int, random_seed: int) -> Split:
    cases, listening = draw_named_cases(catalogue, most_cases, random_seed), Listening.of(catalogue)
    rng, names = np.random.default_rng(random_seed), basket_names(catalogue)
    seen, by_intent = split_by_intent(listening, list(cases.values()), most_cases, rng)
    replays = replay_cases(listening.runs, int(seen.runs.began_at.max(initial=0)) + 1, most_cases)
    by_listener = {names[case.basket].removeprefix("listeners/"): case for case in replays}
    return Split(seen, cases, by_intent, by_listener)


def write_split(catalogue: Catalogue, cases: NamedCases, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FailedPrecondition(f"{folder} is not empty. Name a new folder for the split")

    def seen_rows(name: str) -> pa.Table:
        rows = current_tables(catalogue, [name])[name]
        if name not in _OWNER_COLUMNS:
            return rows
        kind, column = _OWNER_COLUMNS[name]
        held_out = [case_id.removeprefix(f"{kind}/") for case_id in cases if case_id.startswith(f"{kind}/")]
        return keep(rows, ~among(rows[column], held_out))

    # Cases are named after listeners, and hold their listening.
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    write_tables(seen_rows, folder / "train")
    for file_name, field in _CASE_FILES.items():
        pairs = [
            (case_id, catalogue.track_ids[row])
            for case_id, case in cases.items()
            for row in getattr(case, field).tolist()
        ]
        parquet.write_table(
            pa.table(list(zip(*pairs, strict=True)), [CASE_COLUMN, "track_id"]), folder / file_name
        )


def read_split(catalogue: Catalogue, folder: Path, most_cases: int, random_seed: int) -> Split:
    """Drops tracks deleted since the export, and cases that are left without seeds or relevant tracks."""
    seeds, relevant = (read_track_lists(folder / file_name, CASE_COLUMN) for file_name in _CASE_FILES)
    basket_of = {name: basket for basket, name in enumerate(basket_names(catalogue)) if name in seeds}
    cases = {}
    for case_id in seeds:
        own = [np.array(catalogue.rows(lists.get(case_id, ())), np.int32) for lists in (seeds, relevant)]
        if case_id in basket_of and all(map(len, own)):
            cases[case_id] = holdout.Case(basket_of[case_id], *own)
    if not cases:
        raise FailedPrecondition(
            f"none of the cases in {folder} is in this catalogue. Export the split again"
        )
    # The other system saw every other basket whole, so this split is not by time.
    baskets, runs = (listening := Listening.of(catalogue)).baskets, listening.runs
    is_seen = ~np.isin(np.arange(baskets.shape[0]), list(basket_of.values()))
    seen_runs, numbers = runs.where(is_seen[runs.baskets]), (np.cumsum(is_seen) - 1).astype(np.int32)
    seen = Listening(baskets[is_seen], seen_runs._replace(baskets=numbers[seen_runs.baskets]))
    tested, rng = runs.where(~is_seen[runs.baskets]), np.random.default_rng(random_seed)
    return Split(seen, cases, cases_by_intent(list(cases.values()), tested, most_cases, rng), {})
