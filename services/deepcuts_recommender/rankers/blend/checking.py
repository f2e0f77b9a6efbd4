"""Checks a model that was trained elsewhere, before it replaces one that works."""

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import empty_parts
from deepcuts_core.catalogue.schema import Tables
from deepcuts_recommender.rankers.blend.features import LoadedSources
from deepcuts_recommender.rankers.blend.model import MODEL_NAME, Model
from deepcuts_recommender.rankers.blend.source import Context
from deepcuts_recommender.rankers.corpus import Corpus


def check_parts(parts: Tables) -> None:
    """Loads what `Model.parts` gave over an empty catalogue, and so raises what a replica would."""
    model = Model.from_parts({f"{MODEL_NAME}.{name}": part for name, part in parts.items()})
    model.check()
    corpus = Corpus.of(Catalogue.load(dict(empty_parts())), None)
    LoadedSources.load(model.sources, model.tables, Context(corpus, np.empty(0, np.int32)))
