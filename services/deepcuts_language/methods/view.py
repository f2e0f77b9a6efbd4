"""A catalogue with the model that came with it. Like the catalogue, it never changes."""

from dataclasses import dataclass

import structlog

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.snapshot import model_of
from deepcuts_language.methods.catalogue_songs import CatalogueSongs
from deepcuts_language.methods.model import MODEL_NAME, Model, read_model, untrained_model

log = structlog.get_logger()


@dataclass(frozen=True)
class View:
    songs: CatalogueSongs
    model: Model
    # Why the stored model is not in use.
    problem: str = ""


def prepare(catalogue: Catalogue, before: View | None) -> View:
    """`before` is a view of the same snapshot."""
    if before:
        return View(CatalogueSongs(catalogue, before.songs.peaks), before.model, before.problem)
    songs, stored = CatalogueSongs.of(catalogue), catalogue.snapshot.parts
    parts = {name.partition(".")[2]: part for name, part in stored.items() if model_of(name) == MODEL_NAME}
    try:
        return View(songs, read_model(parts) if parts else untrained_model())
    # ONNX Runtime's errors have no base class of their own.
    except Exception as error:
        problem = (
            f"the stored language model is not in use ({error!r:.300}). Run `deepcuts language train` again"
        )
        log.error(problem)
        return View(songs, untrained_model(), problem)
