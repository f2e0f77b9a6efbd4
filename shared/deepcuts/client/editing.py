"""The calls of tag-graph that edit the catalogue."""

import os
from collections.abc import Iterable, Mapping

from google.protobuf.field_mask_pb2 import FieldMask

from deepcuts.client.arguments import listed
from deepcuts.client.base import BaseClient
from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1 import edit_pb2
from deepcuts.type.v1.track_pb2 import Attribute, Track

Values = Mapping[str, str | Iterable[str]]


class EditingCalls(BaseClient):
    async def upsert_tracks(
        self, tracks: Iterable[Track], *, fields: Iterable[str] = (), request_id: str = ""
    ) -> int:
        """Creates or replaces tracks, and returns the edit's revision. Listens and playlists stay.

        Args:
            tracks: 1 to 10,000 tracks. If an id comes twice, the last one wins.
            fields: The fields of `Track` to write, or "*" for all. The others stay as they are. The default
                writes `title`, `artist`, `artist_id`, `album`, `year`, `language` and `tags`, and the others
                where they are not empty. Writing `attributes` replaces all of them: see `set_attributes`.
                To write or remove vectors alone, pass "embedding".
            request_id: Makes the edit safe to send again: for 10 minutes, a repeat with the same id changes
                nothing more. By default, each call gets a new id.
        """
        mask = FieldMask(paths=listed(fields, str))
        request = edit_pb2.UpsertTracksRequest(
            tracks=tracks, update_mask=mask, request_id=request_id or _new_id()
        )
        return (await self._edit(self._tag_graph_stub.UpsertTracks, request)).revision

    async def set_attributes(
        self,
        track_ids: Iterable[str],
        attributes: Values | None = None,
        *,
        add: Values | None = None,
        remove: Values | None = None,
        unpin: Iterable[str] = (),
        request_id: str = "",
    ) -> edit_pb2.SetAttributesResponse:
        """Changes some attributes and leaves the rest. The response has the revision and any unknown ids.

        The change is pinned, so no import undoes it.

        Args:
            track_ids: One id or up to 10,000. Unknown tracks are left out, and the rest are changed.
            attributes: By name, the value or values that replace the tracks' own. An empty list removes them.
            add: By name, values that the tracks gain beside their own, such as `{"blocked": "DE"}`.
            remove: By name, values that the tracks lose, such as `{"territory": "DE"}`.
            unpin: Names whose values imports may change again.
            request_id: Makes the edit safe to send again: for 10 minutes, a repeat with the same id changes
                nothing more. By default, each call gets a new id.
        """
        replacing = _attributes(attributes)
        emptied = sorted(set(attributes or ()) - {attribute.name for attribute in replacing})
        request = edit_pb2.SetAttributesRequest(
            track_ids=listed(track_ids, str),
            remove=[*_attributes(remove), *(Attribute(name=name) for name in emptied)],
            attributes=replacing,
            add=_attributes(add),
            unpin=listed(unpin, str),
            request_id=request_id or _new_id(),
        )
        return await self._edit(self._tag_graph_stub.SetAttributes, request)

    async def delete_tracks(self, track_ids: Iterable[str], *, request_id: str = "") -> int:
        """Deletes tracks, and returns the edit's revision.

        Args:
            track_ids: One id or up to 10,000. An unknown id is no error, and is kept out of later imports
                too.
            request_id: Makes the edit safe to send again: for 10 minutes, a repeat with the same id changes
                nothing more. By default, each call gets a new id.
        """
        request = edit_pb2.DeleteTracksRequest(
            track_ids=listed(track_ids, str), request_id=request_id or _new_id()
        )
        return (await self._edit(self._tag_graph_stub.DeleteTracks, request)).revision

    async def add_listens(
        self, listens: Iterable[edit_pb2.Listen], *, request_id: str = ""
    ) -> edit_pb2.AddListensResponse:
        """Adds plays to the stored counts. The response has the revision and any unknown track ids.

        Args:
            listens: 1 to 10,000 listens. Those of unknown tracks are left out, and the rest are stored.
            request_id: Makes the edit safe to send again: for 10 minutes, a repeat with the same id changes
                nothing more. By default, each call gets a new id.
        """
        request = edit_pb2.AddListensRequest(listens=listens, request_id=request_id or _new_id())
        return await self._edit(self._tag_graph_stub.AddListens, request)

    async def upsert_playlists(
        self,
        playlists: Mapping[str, Iterable[str]],
        *,
        titles: Mapping[str, str] | None = None,
        request_id: str = "",
    ) -> edit_pb2.UpsertPlaylistsResponse:
        """Creates or replaces playlists. The response has the revision and any unknown track ids.

        Args:
            playlists: Track ids in order, by playlist id: up to 10,000 playlists of up to 10,000 tracks.
                Unknown tracks are left out. An empty list removes the playlist.
            titles: Titles of these playlists, by id. A playlist that is left out keeps its title.
            request_id: Makes the edit safe to send again: for 10 minutes, a repeat with the same id changes
                nothing more. By default, each call gets a new id.
        """
        request = edit_pb2.UpsertPlaylistsRequest(request_id=request_id or _new_id())
        for playlist_id, track_ids in playlists.items():
            title = (titles or {}).get(playlist_id)
            request.playlists.add(playlist_id=playlist_id, track_ids=listed(track_ids, str), title=title)
        return await self._edit(self._tag_graph_stub.UpsertPlaylists, request)

    async def erase_listener(self, user_id: str, *, request_id: str = "") -> int:
        """Erases a listener's listens, and returns the edit's revision.

        Args:
            user_id: The listener's id. An unknown id is no error. From now on, imports bring only single
                plays with a later time for this id.
            request_id: Makes the edit safe to send again: for 10 minutes, a repeat with the same id changes
                nothing more. By default, each call gets a new id.
        """
        request = edit_pb2.EraseListenerRequest(user_id=user_id, request_id=request_id or _new_id())
        return (await self._edit(self._tag_graph_stub.EraseListener, request)).revision


def _attributes(values: Values | None) -> list[Attribute]:
    attributes: list[Attribute] = []
    for name, own in (values or {}).items():
        try:
            attributes += [Attribute(name=name, value=one) for one in listed(own, str)]
        except TypeError:
            raise InvalidArgument(f"attribute {name!r} takes a string or strings, not {own!r}") from None
    return attributes


def _new_id() -> str:
    return os.urandom(16).hex()
