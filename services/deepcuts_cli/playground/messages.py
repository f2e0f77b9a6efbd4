"""What went wrong, and why a list is short, in the words of the person at the page."""

import re

from deepcuts import Client, Filter, errors
from deepcuts.recommender.v1.recommender_pb2 import RecommendResponse
from deepcuts_cli.playground.choices import PAPER_ALGORITHMS, Choices

# These pass, so the page asks again by itself.
PASSING = (errors.Unavailable, errors.DeadlineExceeded, errors.ResourceExhausted)


def reworded(error: errors.DeepcutsError, address: str) -> str:
    match error:
        case errors.Unavailable():
            return (
                f"The deepcuts server at {address} is not answering. If it is not running, start it with "
                "“deepcuts serve”. This page will carry on by itself when the server is back."
            )
        case errors.DeadlineExceeded() | errors.ResourceExhausted():
            return "The deepcuts server is too busy to answer. This page will keep trying."
        case errors.Unauthenticated() | errors.PermissionDenied():
            return "The deepcuts server wants a valid token. Start the playground again with one."
    return re.sub("`(deepcuts [^`]*)`", r"“\1”", str(error))


def remark(client: Client, choices: Choices, algorithm: str, response: RecommendResponse) -> str:
    """Empty if the list is full, and all of it follows from the seeds."""
    sentences = [
        f"No playlist title or tag matches “{seed.text}”." for seed in response.unknown_seeds if seed.text
    ]
    entries = response.recommendations
    if filler := sum(entry.filler for entry in entries):
        sentences.append(
            "Nothing goes with your choices, so these are just popular tracks."
            if filler == len(entries)
            else "Too little goes with your choices, so popular tracks fill the list."
        )
    if len(entries) < choices.length:
        sentences.append(_why_short(client, choices, algorithm, len(entries)))
    return " ".join(sentences)


def _why_short(client: Client, choices: Choices, algorithm: str, length: int) -> str:
    others = Filter(
        languages=choices.languages,
        exclude_track_ids=choices.liked + choices.disliked,
        max_per_artist=0,
        one_version=False,
    )
    state, where = "short" if length else "empty", " in these languages" if choices.languages else ""
    if len(client.recommend(filter=others, page_size=length + 1).recommendations) <= length:
        why = f"the catalogue has no other tracks{where}"
    elif algorithm in PAPER_ALGORITHMS:
        why = f"this walk follows only your seeds’ strongest tags, and they lead to no other tracks{where}"
    else:
        why = f"it limits the tracks by one artist and the versions of one song, and no others{where} fit"
    return f"The list is {state} because {why}."
