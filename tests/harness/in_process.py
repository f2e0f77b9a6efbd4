"""The recommender's answers from plain rows, with no store and no server."""

from types import SimpleNamespace
from unittest.mock import Mock

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.schema import STORED
from deepcuts_core.catalogue.track import table_of
from deepcuts_recommender.api.servicer import RecommenderServicer


def catalogue_from(model, **records):
    """A snapshot that holds a reference model's tables, and these records."""
    rows = model.tables()
    rows.pop("feedback", None)
    rows.pop("outcomes", None)
    rows["listens"] = [
        (*key, pair.plays, pair.saved, pair.played_at, pair.disliked, pair.skips)
        for key, pair in model.listens.items()
    ]
    return Catalogue.load(pack({name: table_of(STORED[name], own) for name, own in rows.items()} | records))


def answer(view, request):
    servicer = RecommenderServicer(SimpleNamespace(view=lambda *_: view), Mock())
    return servicer.Recommend(request, SimpleNamespace(time_remaining=lambda: 1))
