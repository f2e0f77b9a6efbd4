"""Attribute values that `SetAttributes` gave or took away. They are pinned, so no import undoes that."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from deepcuts.tag_graph.v1.edit_pb2 import SetAttributesRequest
from deepcuts_core.music.text import fold

Attribute: TypeAlias = tuple[str, str]


class Pin(NamedTuple):
    """One with no value is about the whole name, and ends its earlier pins."""

    changed_at: int
    value: str
    # With no value: True lets imports bring values again, and False keeps out all that are not pinned.
    allowed: bool

    @property
    def key(self) -> str | None:
        """Values that a filter cannot tell apart are one value."""
        return fold(self.value) if self.value else None


def steps_of(change: SetAttributesRequest) -> list[tuple[str, str, bool]]:
    """The name, the value and `allowed` of the pins that a logged edit sets, in order."""
    return [
        *((one.name, one.value, False) for one in change.remove),
        *((one.name, one.value, True) for one in change.add),
        *((name, "", True) for name in change.unpin),
    ]


def changed(attributes: Iterable[Attribute], steps: Iterable[tuple[str, str, bool]]) -> tuple[Attribute, ...]:
    """In text order. A value that is there already keeps its spelling."""
    by_name: dict[str, dict[str, list[str]]] = {}
    for name, value in attributes:
        by_name.setdefault(name, {}).setdefault(fold(value), []).append(value)
    for name, value, allowed in steps:
        values = by_name.setdefault(name, {})
        if value and allowed:
            values.setdefault(fold(value), [value])
        elif value:
            values.pop(fold(value), None)
        elif not allowed:
            values.clear()
    return tuple(
        sorted((name, one) for name, own in by_name.items() for same in own.values() for one in same)
    )


@dataclass
class Pins:
    """Times are in microseconds since 1970."""

    # By track, by name, and by `Pin.key`.
    tracks: dict[str, dict[str, dict[str | None, Pin]]] = field(default_factory=dict)

    def rows(self) -> Iterator[tuple[str, str, int, str, bool]]:
        for track_id, names in self.tracks.items():
            yield from ((track_id, name, *pin) for name, pins in names.items() for pin in pins.values())

    def merge(self, track_id: str, name: str, pin: Pin) -> None:
        """Of two pins about the same thing, the later one holds."""
        pins = self.tracks.setdefault(track_id, {}).setdefault(name, {})
        if pin > max(pins.get(key, Pin(-1, "", False)) for key in (pin.key, None)):
            for key in [] if pin.value else [key for key, earlier in pins.items() if earlier < pin]:
                del pins[key]
            pins[pin.key] = pin

    def note(self, track_id: str, steps: Iterable[tuple[str, str, bool]], made_at: int) -> None:
        """Each comes after the pins that it replaces, even if the clock went backwards."""
        for name, value, allowed in steps:
            pins = self.tracks.get(track_id, {}).get(name, {})
            replaced = [pins[key] for key in (pins.keys() & {fold(value), None} if value else pins)]
            changed_at = max([made_at, *(pin.changed_at + 1 for pin in replaced)])
            self.merge(track_id, name, Pin(changed_at, value, allowed))

    def note_rewrite(self, track_id: str, attributes: Iterable[Attribute], made_at: int) -> None:
        """Another edit wrote all of the track's attributes. The pins that it contradicts end."""
        for name, pins in self.tracks.get(track_id, {}).items():
            values = {fold(value) for own, value in attributes if own == name}
            agreeing = [pin for pin in pins.values() if pin.value and pin.allowed == (pin.key in values)]
            is_widened = None in pins and not pins[None].allowed and not values <= pins.keys()
            if is_widened or len(agreeing) < len(pins) - (None in pins):
                steps = [(name, "", True), *((name, pin.value, pin.allowed) for pin in agreeing)]
                self.note(track_id, steps, made_at)

    def rename(self, track_ids: Mapping[str, str]) -> None:
        for old in track_ids.keys() & self.tracks.keys():
            for name, pins in self.tracks.pop(old).items():
                for pin in pins.values():
                    self.merge(track_ids[old], name, pin)

    def applied(self, track_id: str, attributes: Set[Attribute]) -> tuple[Attribute, ...]:
        names = self.tracks[track_id].items()
        steps = ((name, pin.value, pin.allowed) for name, pins in names for pin in sorted(pins.values()))
        return changed(attributes, steps)
