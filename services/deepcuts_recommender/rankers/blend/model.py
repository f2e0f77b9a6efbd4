"""The trained model, its stored form, and how it is tied to a catalogue's rows."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import structlog

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import frozen, positions, whole
from deepcuts_core.kernels.splicing import appended
from deepcuts_recommender.rankers.blend.features import Feature, LoadedSources, all_features
from deepcuts_recommender.rankers.blend.network import Network
from deepcuts_recommender.rankers.blend.source import Context, Source
from deepcuts_recommender.rankers.blend.sources import SOURCES
from deepcuts_recommender.rankers.corpus import Corpus

log = structlog.get_logger(service="recommender")

MODEL_NAME = "ranker"

# A model of format 1 does not say what it was trained with.
_FORMAT_1 = {
    "sources": {
        "als": {"confidence": 20.0, "head": 16_384},
        "neighbours": {"neighbours": 600, "baskets_per_track": 1500, "tracks_per_basket": 300},
        "content": {},
        "popularity": {},
    },
    "features": """
        als.score als.max_cosine als.mean_cosine neighbours.walk neighbours.near_votes
        neighbours.nearest_votes neighbours.max_cosine neighbours.mean_cosine neighbours.seeds_covered
        neighbours.mean_log_cosine neighbours.max_share_of_seed neighbours.max_share_of_track
        content.mean_cosine content.max_cosine content.same_artist popularity.tags popularity.listeners
        popularity.mean_seed_listeners popularity.least_seed_listeners content.seed_coherence
        popularity.seed_count neighbours.best_overlap neighbours.count neighbours.mean_size
    """.split(),  # noqa: SIM905
    "cold_start_features": ["content.mean_cosine", "content.max_cosine", "content.same_artist"],
}


@dataclass(frozen=True)
class Model:
    # Every track that existed in training, the most popular first. These are the model's rows.
    track_ids: pa.Array
    # The sources that it was trained with, and what they fitted. Sources that were added later take no part.
    sources: tuple[Source[Any], ...]
    tables: Tables
    # Each network's inputs, in order.
    features: tuple[Feature, ...]
    network: Network
    # For tracks added since training, from their content alone.
    cold_start_features: tuple[Feature, ...]
    cold_start: Network
    version: str = ""
    beats_cosine: bool = True

    def parts(self) -> Tables:
        arrays = self.network.arrays("network") | self.cold_start.arrays("newcomers")
        columns = {
            "name": list(arrays),
            "shape": [array.shape for array in arrays.values()],
            "values": [array.ravel() for array in arrays.values()],
        }
        about = {
            "version": self.version,
            "beats_cosine": self.beats_cosine,
            "sources": {source.name: asdict(source) for source in self.sources},
            "features": list(map(str, self.features)),
            "cold_start_features": list(map(str, self.cold_start_features)),
        }
        networks = pa.table(columns, metadata={"about": json.dumps(about)})
        return self.tables | {"tracks": pa.table({"track_id": self.track_ids}), "networks": networks}

    @classmethod
    def from_parts(cls, parts: Tables) -> "Model":
        prefix = f"{MODEL_NAME}."
        tables = {name.removeprefix(prefix): part for name, part in parts.items() if name.startswith(prefix)}
        tracks, networks = tables.pop("tracks"), tables.pop("networks")
        about = _FORMAT_1 | json.loads(networks.schema.metadata[b"about"])
        known = {source.name: source for source in SOURCES}
        arrays = {
            row["name"]: np.array(row["values"], np.float32).reshape(row["shape"])
            for row in networks.to_pylist()
        }
        return cls(
            whole(tracks["track_id"]),
            tuple(replace(known[name], **settings) for name, settings in about["sources"].items()),
            tables,
            tuple(map(Feature.parse, about["features"])),
            Network.from_arrays(arrays, "network"),
            tuple(map(Feature.parse, about["cold_start_features"])),
            Network.from_arrays(arrays, "newcomers"),
            about["version"],
            about["beats_cosine"],
        )

    def check(self) -> None:
        """Raises LookupError or ValueError if the sources cannot give the networks their inputs."""
        for features, network in ((self.features, self.network), (self.cold_start_features, self.cold_start)):
            if unknown := set(features) - set(all_features(self.sources)):
                raise LookupError(f"no source gives {', '.join(sorted(map(str, unknown)))}")
            network.log_odds(np.zeros((1, len(features)), np.float32))


@dataclass(frozen=True)
class Blend:
    """A model, ready to rank one revision of a catalogue."""

    model: Model
    sources: LoadedSources
    # The model rows of tracks that the snapshot lacks. The log may have them.
    elsewhere: Mapping[str, int]

    def following(self, corpus: Corpus) -> "Blend":
        """For the same snapshot after more edits."""
        ids, model_rows = corpus.catalogue.track_ids, self.sources.context.model_rows
        if added := [self.elsewhere.get(name, -1) for name in ids.added[len(model_rows) - len(ids.stored) :]]:
            model_rows = frozen(appended(model_rows, np.array(added, np.int32)))
        return replace(self, sources=self.sources.following(Context(corpus, model_rows)))


def load_blend(corpus: Corpus) -> Blend | None:
    """None if the snapshot has no model, or one that cannot be read. The other algorithms work either way."""
    parts = corpus.catalogue.snapshot.parts
    if not any(name.startswith(f"{MODEL_NAME}.") for name in parts):
        return None
    try:
        model = Model.from_parts(parts)
        model.check()
        model_rows = positions(corpus.catalogue.track_ids.stored.array, model.track_ids)
        sources = LoadedSources.load(model.sources, model.tables, Context(corpus, model_rows))
    except (LookupError, TypeError, ValueError, AttributeError, pa.ArrowException) as error:
        log.error("the stored ranker cannot be read. Run `deepcuts train` again", problem=repr(error))
        return None
    is_missing = np.ones(len(model.track_ids), np.bool_)
    is_missing[model_rows[model_rows >= 0]] = False
    missing = np.flatnonzero(is_missing)
    return Blend(
        model, sources, dict(zip(model.track_ids.take(missing).to_pylist(), missing.tolist(), strict=True))
    )
