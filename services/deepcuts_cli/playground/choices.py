"""What a person has chosen on the page, and the request that it makes for each algorithm."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self, TypeVar, get_args

from deepcuts import Filter, Seed, limits
from deepcuts.client import AlgorithmName, IntentName
from deepcuts.errors import InvalidArgument
from deepcuts_core.music.codes import language_code

Fields = dict[str, Any]
Name = TypeVar("Name", bound=str)

ALGORITHMS: tuple[AlgorithmName, ...] = get_args(AlgorithmName)
INTENTS: tuple[IntentName, ...] = get_args(IntentName)
PAPER_ALGORITHMS = ("tf", "tf-idf")
MOST_ITEMS = 100


@dataclass(frozen=True)
class Choices:
    liked: list[str]
    disliked: list[str]
    # Moods and titles.
    texts: list[str]
    languages: list[str]
    discovery: float
    length: int
    # None leaves it to the seeds.
    intent: IntentName | None

    @classmethod
    def read(cls, fields: Fields) -> Self:
        discovery, length = fields.get("discovery", 0.5), count(fields, "length", 10, MOST_ITEMS)
        if type(discovery) not in (int, float) or not 0 <= discovery <= 1:
            raise InvalidArgument("discovery must be a number from 0 to 1")
        liked, disliked, moods = (texts(fields, name) for name in ("liked", "disliked", "texts"))
        if not (liked or moods):
            raise InvalidArgument("liked or texts must hold at least one seed")
        intent = None if fields.get("intent") in (None, "") else one_of(fields, "intent", INTENTS)
        return cls(liked, disliked, moods, languages(fields), discovery, length, intent)

    def arguments(self, algorithm: AlgorithmName) -> dict[str, Any]:
        """For `Client.recommend`. They are also the names of the request's fields."""
        seeds = [Seed(text=mood) for mood in self.texts] + [Seed(track_id=liked) for liked in self.liked]
        filter_ = Filter(languages=self.languages)
        arguments: Fields = {
            "seeds": seeds,
            "algorithm": algorithm,
            "filter": filter_,
            "page_size": self.length,
        }
        if algorithm in PAPER_ALGORITHMS:
            # They refuse weights and `discovery`, so all that a dislike can do is keep that track out.
            filter_.exclude_track_ids.extend(self.disliked)
        else:
            seeds += [Seed(track_id=disliked, weight=-1) for disliked in self.disliked]
            arguments["discovery"] = self.discovery
            if self.intent:
                arguments["intent"] = self.intent
        return arguments


def text(fields: Fields, name: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise InvalidArgument(f"{name} must be text")
    return value


def texts(fields: Fields, name: str) -> list[str]:
    values = fields.get(name, [])
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidArgument(f"{name} must be a list of text")
    if len(values) > MOST_ITEMS:
        raise InvalidArgument(f"{name} takes at most {MOST_ITEMS} items")
    return values


def count(fields: Fields, name: str, default: int, most: int) -> int:
    if type(value := fields.get(name, default)) is not int or not 1 <= value <= most:
        raise InvalidArgument(f"{name} must be a whole number from 1 to {most:,}")
    return value


def language(name: str) -> str:
    if not (code := language_code(name := name[: limits.QUERY_LENGTH])):
        raise InvalidArgument(f'"{name}" is no language. Give a name or a code, such as Swedish or sv')
    return code


def languages(fields: Fields) -> list[str]:
    return [language(name) for name in texts(fields, "languages")]


def one_of(fields: Fields, name: str, allowed: Collection[Name]) -> Name:
    for value in allowed:
        if value == fields.get(name):
            return value
    raise InvalidArgument(f"{name} must be one of {', '.join(allowed)}")
