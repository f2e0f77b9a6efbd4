"""`Client` and `AsyncClient` stay alike."""

import inspect

from deepcuts import AsyncClient, Client


def public(client):
    return {name: member for name, member in inspect.getmembers(client) if not name.startswith("_")}


def test_each_method_of_client_is_that_of_async_client():
    blocking, awaited = public(Client), public(AsyncClient)
    assert blocking.keys() == awaited.keys()
    assert [name for name in awaited if inspect.unwrap(blocking[name]) is not awaited[name]] == ["close"]


def test_no_method_of_async_client_blocks():
    for name, method in public(AsyncClient).items():
        assert inspect.iscoroutinefunction(method) or inspect.isgeneratorfunction(getattr(Client, name)), name
