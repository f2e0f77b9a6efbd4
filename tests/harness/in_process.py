"""The recommender's answers from plain rows, with no store and no server."""

from types import SimpleNamespace
from unittest.mock import Mock

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.catalogue.track import table_of
from deepcuts_recommender.api.servicer import RecommenderServicer


def catalogue_from(model):
    """What importing a reference model's tables into an empty store gives, but for saves and times."""
    rows = model.tables()
    rows["listens"] = [(*listen[:3], None, None, None) for listen in rows.get("listens", ())]
    return Catalogue.load(pack({name: table_of(TABLES[name], own) for name, own in rows.items()}))


def answer(view, request):
    servicer = RecommenderServicer(SimpleNamespace(view=lambda *_: view), Mock())
    return servicer.Recommend(request, SimpleNamespace(time_remaining=lambda: 1))
