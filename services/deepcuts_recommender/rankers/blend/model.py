"""The trained model, its stored form, and how it is tied to a catalogue's rows."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import structlog

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Singles, frozen, positions, texts, whole
from deepcuts_core.kernels.splicing import appended
from deepcuts_recommender.rankers.blend.features import Feature, LoadedSources, all_features
from deepcuts_recommender.rankers.blend.heads import Head, rule_head, similar_head
from deepcuts_recommender.rankers.blend.network import Network
from deepcuts_recommender.rankers.blend.source import Context, Source
from deepcuts_recommender.rankers.blend.sources import SOURCES
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Intent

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


# By network: the prefix of its stored arrays, and the key of its features' names.
_STORED_AS = {
    "mix": ("network", "features"),
    "cold_start": ("newcomers", "cold_start_features"),
    "next": ("next", "next_features"),
}


@dataclass(frozen=True)
class Model:
    # Every track that existed in training, the most popular first. These are the model's rows.
    track_ids: pa.Array
    # The sources that it was trained with, and what they fitted. Sources that were added later take no part.
    sources: tuple[Source[Any], ...]
    tables: Tables
    mix: Head | None = None
    # For tracks added since training, from their content alone.
    cold_start: Head | None = None
    # None if there was no order to learn from.
    next: Head | None = None
    version: str = ""
    # The intents for which the blend won its validation.
    defaults: frozenset[Intent] = frozenset(Intent)

    @classmethod
    def untrained(cls) -> "Model":
        """It can only say what plays next, from sources that need no fitting."""
        return cls(texts([]), (), {}, defaults=frozenset({Intent.NEXT})).with_rules()

    def with_rules(self) -> "Model":
        """With the sources that `rule_head` reads, if no network has learned the next track."""
        missing = self.heads[Intent.NEXT].sources - {source.name for source in self.sources}
        return replace(self, sources=(*self.sources, *(one for one in SOURCES if one.name in missing)))

    @cached_property
    def heads(self) -> Mapping[Intent, Head]:
        trained = {Intent.MIX: self.mix, Intent.SIMILAR: similar_head(self.mix)} if self.mix else {}
        return trained | {Intent.NEXT: self.next or rule_head(self.mix)}

    def parts(self) -> Tables:
        arrays: dict[str, Singles] = {}
        about: dict[str, object] = {
            "version": self.version,
            "defaults": sorted(intent.name for intent in self.defaults),
            "sources": {source.name: asdict(source) for source in self.sources},
        }
        for name, (prefix, key) in _STORED_AS.items():
            if head := getattr(self, name):
                arrays |= head.network.arrays(prefix)
                about[key] = list(map(str, head.features))
        columns = {
            "name": list(arrays),
            "shape": [array.shape for array in arrays.values()],
            "values": [array.ravel() for array in arrays.values()],
        }
        networks = pa.table(columns, metadata={"about": json.dumps(about)})
        return self.tables | {"tracks": pa.table({"track_id": self.track_ids}), "networks": networks}

    @classmethod
    def from_parts(cls, parts: Tables) -> "Model":
        prefix = f"{MODEL_NAME}."
        tables = {name.removeprefix(prefix): part for name, part in parts.items() if name.startswith(prefix)}
        tracks, networks = tables.pop("tracks"), tables.pop("networks")
        about = json.loads(networks.schema.metadata[b"about"])
        if "sources" not in about:
            about |= _FORMAT_1 | {"defaults": list(Intent.__members__) if about["beats_cosine"] else ["NEXT"]}
        known = {source.name: source for source in SOURCES}
        arrays = {
            row["name"]: np.array(row["values"], np.float32).reshape(row["shape"])
            for row in networks.to_pylist()
        }
        heads = {
            name: Head(tuple(map(Feature.parse, about[key])), Network.from_arrays(arrays, stored))
            for name, (stored, key) in _STORED_AS.items()
            if key in about
        }
        return cls(
            whole(tracks["track_id"]),
            tuple(replace(known[name], **settings) for name, settings in about["sources"].items()),
            tables,
            **heads,
            version=about["version"],
            defaults=frozenset(Intent[name] for name in about["defaults"]),
        ).with_rules()

    def check(self) -> None:
        """Raises LookupError or ValueError if the sources cannot give the heads their inputs."""
        for head in filter(None, (*self.heads.values(), self.cold_start)):
            if unknown := set(head.features) - set(all_features(self.sources)):
                raise LookupError(f"no source gives {', '.join(sorted(map(str, unknown)))}")
            head.log_odds(np.zeros((1, len(head.features)), np.float32))


@dataclass(frozen=True)
class Blend:
    """A model, ready to rank one revision of a catalogue."""

    model: Model
    sources: LoadedSources
    # The model rows of tracks that the snapshot lacks. The log may have them.
    elsewhere: Mapping[str, int]

    @property
    def knows_order(self) -> bool:
        return not self.sources.index("sequence").is_empty

    def following(self, corpus: Corpus) -> "Blend":
        """For the same snapshot after more edits."""
        ids, model_rows = corpus.catalogue.track_ids, self.sources.context.model_rows
        if added := [self.elsewhere.get(name, -1) for name in ids.added[len(model_rows) - len(ids.stored) :]]:
            model_rows = frozen(appended(model_rows, np.array(added, np.int32)))
        return replace(self, sources=self.sources.following(Context(corpus, model_rows)))


def load_blend(corpus: Corpus) -> Blend:
    """The untrained one, if the snapshot has no model or one that cannot be read."""
    parts = corpus.catalogue.snapshot.parts
    if any(name.startswith(f"{MODEL_NAME}.") for name in parts):
        try:
            return _loaded(Model.from_parts(parts), corpus)
        except (LookupError, TypeError, ValueError, AttributeError, pa.ArrowException) as error:
            log.error("the stored ranker cannot be read. Run `deepcuts train` again", problem=repr(error))
    return _loaded(Model.untrained(), corpus)


def _loaded(model: Model, corpus: Corpus) -> Blend:
    model.check()
    model_rows = positions(corpus.catalogue.track_ids.stored.array, model.track_ids)
    is_missing = np.ones(len(model.track_ids), np.bool_)
    is_missing[model_rows[model_rows >= 0]] = False
    missing = np.flatnonzero(is_missing)
    elsewhere = dict(zip(model.track_ids.take(missing).to_pylist(), missing.tolist(), strict=True))
    return Blend(
        model, LoadedSources.load(model.sources, model.tables, Context(corpus, model_rows)), elsewhere
    )
