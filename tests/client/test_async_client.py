"""`AsyncClient` against real servers."""

import asyncio
import socket
import subprocess
import sys
import threading
from pathlib import Path

import grpc
import pytest
import trustme

from deepcuts import AsyncClient, Credentials, Tag, Track
from deepcuts.errors import DeadlineExceeded, DeepcutsError, NotFound, Unauthenticated, Unavailable
from deepcuts.tag_graph.v1.browse_pb2 import GetStatisticsResponse
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import (
    TagGraphServiceServicer,
    add_TagGraphServiceServicer_to_server,
)
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.settings import ServerSettings
from deepcuts_tag_graph.api import edit_checks
from tests.harness.node import ids, recommended
from tests.harness.waiting import PATIENCE_SECONDS


def run(steps, *address, **options):
    async def main():
        async with AsyncClient(*address, **options) as client, asyncio.timeout(PATIENCE_SECONDS):
            return await steps(client)

    return asyncio.run(main())


class Holding(TagGraphServiceServicer):
    """Holds calls until they are released. It shares the client's loop, so a blocking call would hang."""

    def __init__(self):
        self.arrived, self.cancelled, self.release = asyncio.Queue(), asyncio.Event(), asyncio.Event()

    async def GetStatistics(self, request, context):
        self.arrived.put_nowait(request)
        try:
            await self.release.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        return GetStatisticsResponse(revision=request.min_revision)


def run_held(steps):
    async def main():
        server, held = grpc.aio.server(), Holding()
        add_TagGraphServiceServicer_to_server(held, server)
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        await server.start()
        try:
            async with AsyncClient(address) as client, asyncio.timeout(PATIENCE_SECONDS):
                await steps(client, held)
        finally:
            await server.stop(None)

    asyncio.run(main())


def test_it_answers_and_fails_as_client_does(sample):
    async def steps(client):
        assert recommended(await client.recommend("blue")) == recommended(sample.client.recommend("blue"))
        with pytest.raises(NotFound, match="missing"):
            await client.get_track("missing")
        with pytest.raises(NotFound):
            await anext(client.tag_tracks("polka"))

    run(steps, sample.address)


def test_a_listing_goes_through_every_page(node):
    node.client.upsert_tracks(Track(track_id=f"t{n}", tags=[Tag(tag="dub")]) for n in range(1200))

    async def steps(client):
        return [track async for track in client.tag_tracks("dub")]

    listed = ids(run(steps, node.address))
    assert listed == ids(node.client.tag_tracks("dub"))
    assert len(set(listed)) == 1200


def test_a_follower_shows_the_clients_own_edits(node, serve, monkeypatch):
    monkeypatch.setenv("DEEPCUTS_TAG_GRAPH_ADDRESS", node.address)
    monkeypatch.setenv("DEEPCUTS_RECOMMENDER_ADDRESS", serve(follow=node.address).address)

    async def steps(client):
        for track_id in ("tutu", "naima", "joga", "yoru"):
            revision = await client.delete_tracks(track_id)
            assert (await client.replica()).revision == revision

    run(steps)


def test_an_unavailable_server_is_asked_again(node, monkeypatch):
    real, attempts = edit_checks.delete_tracks, []

    def away_at_first(request):
        attempts.append(request.request_id)
        if len(attempts) == 1:
            raise Unavailable("the store is away")
        return real(request)

    monkeypatch.setattr(edit_checks, "delete_tracks", away_at_first)
    assert run(lambda client: client.delete_tracks("joga"), node.address) == 2
    assert attempts == [attempts[0]] * 2


def test_calls_are_spread_over_a_list_whose_names_are_looked_up_off_the_loop(sample, empty, monkeypatch):
    real, threads = socket.gethostbyname, set()
    monkeypatch.setattr(
        socket, "gethostbyname", lambda host: (threads.add(threading.current_thread()), real(host))[1]
    )

    async def steps(client):
        sizes = set()
        while sizes != {0, 7}:
            sizes.add((await client.statistics()).tracks)

    run(steps, f"{sample.address},{empty.address}")
    assert threads
    assert threading.current_thread() not in threads


def test_it_sends_its_token_over_tls(serve, sample_location, tmp_path):
    authority, ca, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    node = serve(sample_location, settings=ServerSettings(Tokens(read="reader"), tls_cert=pem, tls_key=pem))
    assert run(AsyncClient.statistics, node.address, credentials=Credentials("reader", ca=ca)).tracks == 7
    with pytest.raises(Unauthenticated):
        run(AsyncClient.statistics, node.address, credentials=Credentials("stranger", ca=ca))


def test_hundreds_of_calls_are_in_flight_at_once():
    async def steps(client, held):
        calls = asyncio.gather(*(client.statistics(min_revision=n) for n in range(500)))
        for _ in range(500):
            await held.arrived.get()
        held.release.set()
        assert [answer.revision for answer in await calls] == list(range(500))

    run_held(steps)


def test_cancelling_a_task_cancels_its_call_and_no_other():
    async def steps(client, held):
        first, second = (asyncio.create_task(client.statistics(min_revision=n)) for n in (1, 2))
        for _ in range(2):
            await held.arrived.get()
        first.cancel()
        await held.cancelled.wait()
        held.release.set()
        assert (await second).revision == 2
        assert first.cancelled()

    run_held(steps)


def test_a_call_ends_in_an_error_at_its_deadline_or_when_the_client_is_closed():
    async def steps(client, held):
        call = asyncio.create_task(client.statistics())
        await held.arrived.get()
        client.timeout = 0.05
        with pytest.raises(DeadlineExceeded):
            await client.statistics()
        await client.close()
        with pytest.raises(DeepcutsError, match="closed"):
            await call
        with pytest.raises(ValueError, match="closed"):
            await client.statistics()

    run_held(steps)


def test_a_client_can_be_made_before_its_loop_and_outlive_it(sample):
    client = AsyncClient(sample.address)
    assert [asyncio.run(client.statistics()).tracks for _ in range(2)] == [7, 7]
    asyncio.run(client.close())


def test_the_blocking_client_works_inside_an_event_loop(sample):
    async def begin():
        tracks = sample.client.tag_tracks("jazz")
        return next(tracks), tracks

    first, rest = asyncio.run(begin())
    assert ids([first, *rest]) == ["so-what", "blue", "naima", "tutu"]


_TYPED = """
from collections.abc import Iterator
from typing import assert_type

from deepcuts import AsyncClient, Client, Track

async def use(blocking: Client, awaited: AsyncClient) -> None:
    assert_type(blocking.get_track("a"), Track)
    assert_type(await awaited.get_track("a"), Track)
    assert_type(blocking.tag_tracks("jazz"), Iterator[Track])
    async for track in awaited.tag_tracks("jazz"):
        assert_type(track, Track)
    blocking.recommend("a", intent="radio")  # type: ignore[arg-type]
    await awaited.recommend("a", size=3)  # type: ignore[call-arg]
"""


def test_mypy_knows_the_parameters_and_results_of_both_clients(tmp_path):
    """Strict mypy also fails on an ignored error that does not occur."""
    (program := tmp_path / "program.py").write_text(_TYPED)
    command = [sys.executable, "-m", "mypy", program]
    checked = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
