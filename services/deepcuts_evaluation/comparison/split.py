"""Which listeners and playlists are held out, and the files for testing another system on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from scipy import sparse

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.ingest.export import write_tables
from deepcuts_core.ingest.track_lists import read_track_lists
from deepcuts_core.kernels.arrays import among, keep
from deepcuts_core.metrics import holdout

_OWNER_COLUMNS = {"listens": ("listeners", "user_id"), "playlists": ("playlists", "playlist_id")}
CASE_COLUMN = "case_id"
# The files of an exported split, and the field of a case that each holds.
_CASE_FILES = {"seeds.parquet": "seeds", "wanted.parquet": "relevant"}


@dataclass(frozen=True)
class Split:
    # The baskets that rankers may learn from.
    seen: sparse.csr_array
    # By case id, which is `listeners/ID` or `playlists/ID`.
    cases: dict[str, holdout.Case]


def draw_split(catalogue: Catalogue, most_cases: int, random_seed: int) -> Split:
    baskets, names = holdout.basket_matrix(catalogue), holdout.basket_names(catalogue)
    cases = holdout.draw_cases(baskets, most_cases, np.random.default_rng(random_seed))
    return Split(
        holdout.without(baskets, [case.basket for case in cases]),
        {names[case.basket]: case for case in cases},
    )


def write_split(catalogue: Catalogue, split: Split, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FailedPrecondition(f"{folder} is not empty. Name a new folder for the split")

    def seen_rows(name: str) -> pa.Table:
        rows = current_tables(catalogue, [name])[name]
        if name not in _OWNER_COLUMNS:
            return rows
        kind, column = _OWNER_COLUMNS[name]
        held_out = [
            case_id.removeprefix(f"{kind}/") for case_id in split.cases if case_id.startswith(f"{kind}/")
        ]
        return keep(rows, ~among(rows[column], held_out))

    # Cases are named after listeners, and hold their listening.
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    write_tables(seen_rows, folder / "train")
    for file_name, field in _CASE_FILES.items():
        pairs = [
            (case_id, catalogue.track_ids[row])
            for case_id, case in split.cases.items()
            for row in getattr(case, field).tolist()
        ]
        parquet.write_table(
            pa.table(list(zip(*pairs, strict=True)), [CASE_COLUMN, "track_id"]), folder / file_name
        )


def read_split(catalogue: Catalogue, folder: Path) -> Split:
    """Drops tracks deleted since the export, and cases that are left without seeds or relevant tracks."""
    seeds, relevant = (read_track_lists(folder / file_name, CASE_COLUMN) for file_name in _CASE_FILES)
    basket_of = {name: basket for basket, name in enumerate(holdout.basket_names(catalogue)) if name in seeds}
    cases = {}
    for case_id in seeds:
        own = [np.array(catalogue.rows(lists.get(case_id, ())), np.int32) for lists in (seeds, relevant)]
        if case_id in basket_of and all(map(len, own)):
            cases[case_id] = holdout.Case(basket_of[case_id], *own)
    if not cases:
        raise FailedPrecondition(
            f"none of the cases in {folder} is in this catalogue. Export the split again"
        )
    return Split(holdout.without(holdout.basket_matrix(catalogue), list(basket_of.values())), cases)
