"""The scenes, languages and words that a fictional catalogue is made of."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Scene:
    share: float
    family: str
    genres: list[str]
    traits: list[str]
    years: list[int]
    languages: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Language:
    code: str
    share: float
    tag: str
    countries: list[str]
    words: dict[str, str]

    def choices(self, kind: str) -> list[str]:
        return [choice.strip() for choice in self.words[kind].split(",")]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


_SCENE_FILE = _read("scenes.toml")
SCENES = [Scene(**scene) for scene in _SCENE_FILE["scenes"]]
OPINIONS: list[str] = _SCENE_FILE["opinions"]
QUALIFIERS: list[str] = _SCENE_FILE["qualifiers"]
COLLECTIONS: list[str] = _SCENE_FILE["collections"]

LANGUAGES = [Language(code, **language) for code, language in _read("languages.toml").items()]
ENGLISH = [language.code for language in LANGUAGES].index("en")
