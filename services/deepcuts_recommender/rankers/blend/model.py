"""The trained model, its stored form, and how it is tied to a catalogue's rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import structlog

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, frozen, numbers, positions, whole
from deepcuts_core.kernels.splicing import appended
from deepcuts_recommender.rankers.blend.factors import HEAD, Factors
from deepcuts_recommender.rankers.blend.listening import Listening
from deepcuts_recommender.rankers.blend.network import Network

log = structlog.get_logger(service="recommender")

MODEL_NAME = "ranker"
# The network's inputs, all 0 where there is no such evidence. Stored models depend on their order.
LISTENING, CONTENT = slice(0, 12), slice(12, 15)
INPUTS = 24


@dataclass(frozen=True)
class Model:
    # Every track that existed in training, the most popular first. The first ones have factors.
    track_ids: pa.Array
    factors: Factors
    network: Network
    # For tracks added since, from their content alone.
    newcomers: Network
    version: str = ""
    beats_cosine: bool = True

    def parts(self) -> Tables:
        values = pa.FixedSizeListArray.from_arrays(self.factors.values.ravel(), self.factors.values.shape[1])
        arrays = self.network.arrays("network") | self.newcomers.arrays("newcomers")
        columns = {
            "name": list(arrays),
            "shape": [array.shape for array in arrays.values()],
            "values": [array.ravel() for array in arrays.values()],
        }
        about = json.dumps({"version": self.version, "beats_cosine": self.beats_cosine})
        return {
            "tracks": pa.table({"track_id": self.track_ids}),
            "factors": pa.table({"scale": self.factors.scales, "values": values}),
            "networks": pa.table(columns, metadata={"about": about}),
        }

    @classmethod
    def from_parts(cls, parts: Tables) -> "Model":
        tracks, factors, networks = (
            parts[f"{MODEL_NAME}.{name}"] for name in ("tracks", "factors", "networks")
        )
        values = numbers(whole(factors["values"]).flatten()).reshape(len(factors), -1)
        arrays = {
            row["name"]: np.array(row["values"], np.float32).reshape(row["shape"])
            for row in networks.to_pylist()
        }
        return cls(
            whole(tracks["track_id"]),
            Factors.of(values, numbers(factors["scale"])),
            Network.from_arrays(arrays, "network"),
            Network.from_arrays(arrays, "newcomers"),
            **json.loads(networks.schema.metadata[b"about"]),
        )


@dataclass(frozen=True)
class Blend:
    model: Model
    listening: Listening
    # By row: its place in the model, or -1 for a track added since.
    places: Ints
    # The row of each of the head's tracks, or -1.
    head_rows: Ints
    # The places of tracks that the snapshot lacks. The log may have them.
    elsewhere: Mapping[str, int]

    @classmethod
    def of(cls, model: Model, listening: Listening, places: Ints, elsewhere: Mapping[str, int]) -> "Blend":
        head_rows = np.full(len(model.factors.head), -1, np.int32)
        in_head = np.flatnonzero((places >= 0) & (places < min(HEAD, len(head_rows))))
        head_rows[places[in_head]] = in_head
        return cls(model, listening, frozen(places), frozen(head_rows), elsewhere)

    def following(self, catalogue: Catalogue) -> "Blend":
        """For the same catalogue after more edits."""
        ids, listening = catalogue.track_ids, self.listening.following(catalogue)
        added = [
            self.elsewhere.get(track_id, -1) for track_id in ids.added[len(self.places) - len(ids.stored) :]
        ]
        places = frozen(appended(self.places, np.array(added, np.int32))) if added else self.places
        if any(0 <= place < HEAD for place in added):
            return Blend.of(self.model, listening, places, self.elsewhere)
        return replace(self, listening=listening, places=places)


def load_blend(catalogue: Catalogue) -> Blend | None:
    """None if the snapshot has no model, or one that cannot be read. The other algorithms work either way."""
    parts = catalogue.snapshot.parts
    if not any(name.startswith(f"{MODEL_NAME}.") for name in parts):
        return None
    try:
        model = Model.from_parts(parts)
        inputs = np.zeros((1, INPUTS), np.float32)
        model.network.log_odds(inputs)
        model.newcomers.log_odds(inputs[:, CONTENT])
        places = positions(catalogue.track_ids.stored.array, model.track_ids)
    except (LookupError, TypeError, ValueError, AttributeError, pa.ArrowException) as error:
        log.error("the stored ranker cannot be read. Run `deepcuts train` again", problem=repr(error))
        return None
    is_missing = np.ones(len(model.track_ids), np.bool_)
    is_missing[places[places >= 0]] = False
    missing = np.flatnonzero(is_missing)
    elsewhere = dict(zip(model.track_ids.take(missing).to_pylist(), missing.tolist(), strict=True))
    return Blend.of(model, Listening.load(catalogue), places, elsewhere)
