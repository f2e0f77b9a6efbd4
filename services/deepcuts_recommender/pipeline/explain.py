"""Turns a ranker's reasons into the few that a response shows, and puts them in words."""

from collections.abc import Sequence

import numpy as np

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.track import Track
from deepcuts_recommender.pipeline.identity import lead_of
from deepcuts_recommender.pipeline.rerank import Pick
from deepcuts_recommender.pipeline.seeds import Resolved
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Ranker
from deepcuts_recommender.rankers.reasons import Kind, Reason, merged

_MOST_SHOWN = 6


def explain(view: View, ranker: Ranker, picks: Sequence[Pick], seeds: Resolved) -> list[list[Reason]]:
    earned = [row for row, score, _ in picks if score]
    explained, reasons = [], dict(zip(earned, ranker.reasons(np.array(earned, np.int32)), strict=True))
    for row, score, noise in picks:
        lead = lead_of(view.catalogue, view.catalogue.metadata(row))
        shown = [_as_shown(reason, lead, seeds) for reason in reasons.get(row, ())]
        explained.append(_largest([*shown, Reason(Kind.VARIETY, noise)], score))
    return explained


def _as_shown(reason: Reason, lead: ArtistKey, seeds: Resolved) -> Reason:
    """With an artist's name in place of their id, and with no seed that the request did not name."""
    if reason.label == lead.artist_id and all(lead) and reason.kind in (Kind.ARTIST, Kind.DISLIKE):
        reason = reason._replace(label=lead.name)
    return (
        reason
        if reason.seed in seeds.named
        else Reason(reason.kind, reason.contribution, reason.label, text=reason.text)
    )


def _largest(reasons: list[Reason], score: float) -> list[Reason]:
    """The largest few, and the rest as one. The last takes rounding errors, so they add up exactly."""
    kept = sorted((r for r in merged(reasons) if r.contribution), key=lambda r: -abs(r.contribution))
    rest = [Reason(Kind.OTHER, 0.0)] if len(kept) > _MOST_SHOWN else []
    shown = sorted(kept[: _MOST_SHOWN - len(rest)], key=lambda reason: -reason.contribution)
    *exact, last = shown + rest or [Reason(Kind.POPULARITY, 0.0)]
    return [*exact, last.worth(score - sum(reason.contribution for reason in exact))]


def in_words(reason: Reason, track: Track | None) -> str:
    """`track` is the reason's seed."""
    seed = f"“{track.title or track.track_id}”" if track else "your seeds"
    like = f", like {seed}" if track else ""
    if reason.text:
        return reason.text.format(seed=seed, label=reason.label)
    match reason.kind:
        case Kind.TAG:
            return f"Tagged “{reason.label}”{like}"
        case Kind.GENRE:
            return f"In the genre “{reason.label}”{like}"
        case Kind.ARTIST:
            return f"Shares an artist with {seed}"
        case Kind.CO_LISTENING if reason.listeners > 1:
            return f"At least {reason.listeners} listeners or playlists have both this and {seed}"
        case Kind.CO_LISTENING:
            return f"Played by people who like {seed}"
        case Kind.EMBEDDING:
            return f"Close to {f'“{reason.label}” tracks' if reason.label else seed} by its embedding"
        case Kind.POPULARITY:
            return "Popular in this catalogue"
        case Kind.DISCOVERY:
            return f"{'Raised' if reason.contribution > 0 else 'Lowered'} by the discovery setting"
        case Kind.DISLIKE:
            return f"Resembles {f'the disliked {seed}' if track else 'a dislike'}"
        case Kind.VARIETY:
            return "Varied at random"
    return "Smaller reasons together"
