"""Each track's features from playlists and listeners, as a model stores them. They hold no listener's id."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.catalogue.names import Names, tie_keys_of
from deepcuts_core.kernels.arrays import numbers, whole


@dataclass(frozen=True)
class ListeningFeatures:
    track_ids: Names
    # A row for each of them: vectors for the thesis's method, and their k-means clusters for the default.
    values: NDArray[Any]
    table: pa.Table

    @classmethod
    def of(cls, track_ids: pa.Array, values: NDArray[Any]) -> "ListeningFeatures":
        lists = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        return cls.load(pa.table({"track_id": track_ids, "tie_key": tie_keys_of(track_ids), "values": lists}))

    @classmethod
    def load(cls, table: pa.Table) -> "ListeningFeatures":
        lists = whole(table["values"])
        return cls(
            Names.load(table, "track_id"), numbers(lists.flatten()).reshape(-1, lists.type.list_size), table
        )

    def get(self, track_id: str) -> NDArray[Any] | None:
        at = self.track_ids.number(track_id)
        return None if at is None else self.values[at]
