"""Which songs are learned from, and which are held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from deepcuts.errors import FailedPrecondition
from deepcuts_core.kernels.arrays import Mask
from deepcuts_core.music.codes import code_among
from deepcuts_language.training.examples import LEAST_SONGS, Examples

_PARTS = 5
_SCRAMBLE = 2654435761
# With no languages chosen, those of these ranks by size are withheld for the study of unseen languages.
_WITHHELD_RANKS = slice(2, None, 3)
_LEAST_WITHHELD = 20
_MOST_PER_UNSEEN_LANGUAGE = 1000


@dataclass(frozen=True)
class Settings:
    languages: Sequence[str] = ()
    # The most songs in a language. 0 means as many as the smallest has.
    balance: int | None = None
    split: Literal["artist", "random"] = "artist"
    study_songs: int = 20_000
    random_seed: int = 0


@dataclass(frozen=True)
class Split:
    train: Examples
    test: Examples
    # Songs in languages that were not chosen.
    others: Examples


def split(examples: Examples, settings: Settings) -> Split:
    rng = np.random.default_rng(settings.random_seed)
    names = examples.codes()[0]
    is_chosen = np.isin(examples.languages, [code_among(code, names) for code in settings.languages] or names)
    chosen, others = examples[is_chosen], examples[~is_chosen]
    chosen.check(settings.languages)
    if settings.balance is not None:
        chosen = chosen[_capped(chosen, settings.balance or np.bincount(chosen.codes()[1]).min(), rng)]
        if len(chosen) - len(chosen) // _PARTS < LEAST_SONGS:
            raise FailedPrecondition(
                f"--balance leaves only {len(chosen)} songs. Raise it, or leave small languages out "
                "with --languages"
            )
    if settings.split == "random":
        held = rng.permutation(len(chosen)) < len(chosen) // _PARTS
    else:
        held = (chosen.artists ^ np.uint32(settings.random_seed * _SCRAMBLE % 2**32)) % _PARTS == 0
    if not held.any() or held.all():
        raise FailedPrecondition("too few artists to hold a fifth of them out. Use --split random")
    if (~held).sum() < LEAST_SONGS or len(chosen[~held].codes()[0]) < 2:
        raise FailedPrecondition(
            f"with {held.sum():,} of {len(chosen):,} labelled songs held out, too few are left: training "
            f"needs {LEAST_SONGS} in two languages or more. Import more labels"
        )
    return Split(chosen[~held], chosen[held], others[_capped(others, _MOST_PER_UNSEEN_LANGUAGE, rng)])


def withholding(whole: Split) -> Split | None:
    """The same split with some languages made unseen. None if there are too few."""
    names, places = whole.train.codes()
    sizes = np.bincount(places)
    by_size = [names[at] for at in np.argsort(-sizes, kind="stable") if sizes[at] >= _LEAST_WITHHELD]
    if not (withheld := by_size[_WITHHELD_RANKS]):
        return None
    train, test = (part[~np.isin(part.languages, withheld)] for part in (whole.train, whole.test))
    others = whole.train[np.isin(whole.train.languages, withheld)]
    return Split(train, test, others[_capped(others, _MOST_PER_UNSEEN_LANGUAGE, np.random.default_rng(0))])


def _capped(examples: Examples, most: int, rng: np.random.Generator) -> Mask:
    kept = np.zeros(len(examples), np.bool_)
    for language in examples.codes()[0]:
        kept[rng.permutation(np.flatnonzero(examples.languages == language))[:most]] = True
    return kept
