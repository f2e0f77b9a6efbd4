"""`deepcuts export-recommendations`."""

from collections import defaultdict

import pytest
from pyarrow import parquet

from deepcuts import HEARD_ALLOW, Filter, Listen, Seed
from deepcuts.errors import InvalidArgument, ResourceExhausted, Unavailable
from deepcuts_core.catalogue.shards import Shard
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.admission.long_requests import LongRequestLimiter
from deepcuts_core.server.settings import ServerSettings
from deepcuts_recommender.api.servicer import RecommenderServicer
from deepcuts_recommender.exporting import asking, job
from tests.harness.commands import run_here
from tests.harness.node import scores
from tests.harness.tables import import_directly
from tests.harness.trained import households

LISTENERS = {f"listener {number}" for number in range(100)}


@pytest.fixture
def crowd(serve, redis_server):
    import_directly(location := redis_server.location(), households(len(LISTENERS)))
    return serve(location)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "out" / "mixes.parquet"


@pytest.fixture
def export(capfd, file):
    return lambda node, *options, **expected: run_here(
        capfd, "export-recommendations", file, "--address", node.address, *options, **expected
    )


def mixes(file):
    found = defaultdict(list)
    for row in parquet.ParquetFile(file).read().to_pylist():
        found[row["user_id"]].append((row["track_id"], row["score"]))
        assert row["rank"] == len(found[row["user_id"]])
    return found


def before_each_batch(monkeypatch, act):
    real = LongRequestLimiter.run
    monkeypatch.setattr(LongRequestLimiter, "run", lambda *arguments: (act(), real(*arguments)))


def test_each_listener_gets_what_recommend_gives_them_in_a_private_file(crowd, export, file, monkeypatch):
    monkeypatch.setattr(job, "_ROWS_PER_GROUP", 100)
    run = export(crowd, "-n", 5, "--heard", "allow", "--random-seed", 7, "--discovery", 0.9)
    options = {"page_size": 5, "filter": Filter(heard=HEARD_ALLOW), "random_seed": 7, "discovery": 0.9}
    assert mixes(file) == {
        one: scores(crowd.client.recommend(Seed(user_id=one), **options)) for one in LISTENERS
    }
    assert run.lines == [f"Wrote 500 recommendations for 100 listeners to {file}."]
    assert "listeners" in run.err
    written = parquet.ParquetFile(file)
    assert written.num_row_groups > 1
    assert len(set(written.read()["recommendation_id"].to_pylist())) == 100
    assert file.stat().st_mode & 0o777 == 0o600
    assert list(file.parent.iterdir()) == [file]


def test_the_shards_together_equal_one_run(crowd, export, file):
    export(crowd)
    whole, shards = mixes(file), []
    for index in range(3):
        export(crowd, "--shard", f"{index}/3", "--force")
        shards.append(mixes(file))
    assert shards[0] | shards[1] | shards[2] == whole
    assert sum(map(len, shards)) == 100
    assert min(map(len, shards)) > 20


def test_an_id_is_in_the_shard_of_its_crc():
    # 0xCBF43926 is the standard check value.
    assert "123456789" in Shard.parse(f"{0xCBF43926 % 1000}/1000")


@pytest.mark.parametrize("text", ["4/4", "0/0", "-1/4", "1", "a/b", "1/2/3", ""])
def test_a_shard_that_does_not_exist_is_refused(text):
    with pytest.raises(InvalidArgument, match="such as 0/4"):
        Shard.parse(text)


def test_new_listeners_are_in_and_erased_ones_are_out(node, export, file):
    node.client.add_listens(Listen(user_id=one, track_id="naima") for one in ("cy", "di", "bob"))
    for one in ("ann", "di"):
        node.client.erase_listener(one)
    export(node)
    assert mixes(file).keys() == {"bob", "cy"}


def test_a_listener_who_is_erased_after_their_turn_is_left_out(crowd, export, file, monkeypatch):
    crowd.client.erase_listener("listener 1")
    crowd.client.add_listens([Listen(user_id="listener 1", track_id="a0")])
    real = job._rows

    def erase_afterwards(answers, summary):
        if "listener 0" in answers:
            crowd.client.erase_listener("listener 0")
        return real(answers, summary)

    monkeypatch.setattr(job, "_rows", erase_afterwards)
    assert "for 99 listeners" in export(crowd).out
    assert mixes(file).keys() == LISTENERS - {"listener 0"}


def test_calls_that_are_shed_and_requests_that_fail_are_asked_again(crowd, export, file, monkeypatch):
    shed, away, real = [1, 2, 3], {"listener 5", "listener 70"}, RecommenderServicer._answer

    def overloaded():
        if shed and shed.pop():
            raise ResourceExhausted("the server is overloaded")

    def behind(self, request, *arguments, **options):
        if request.seeds[0].user_id in away:
            away.remove(request.seeds[0].user_id)
            raise Unavailable("the replica is behind")
        return real(self, request, *arguments, **options)

    before_each_batch(monkeypatch, overloaded)
    monkeypatch.setattr(RecommenderServicer, "_answer", behind)
    export(crowd)
    assert (mixes(file).keys(), shed, away) == (LISTENERS, [], set())


def test_a_run_that_fails_leaves_the_earlier_file_whole(crowd, export, file, monkeypatch):
    export(crowd)
    earlier, calls = file.read_bytes(), []

    def overloaded_later():
        calls.append(None)
        if len(calls) > 2:
            raise ResourceExhausted("the server is overloaded")

    assert "--force" in export(crowd, exit_code=1).err
    assert "discovery" in export(crowd, "--force", "--discovery", 5, exit_code=1).err
    before_each_batch(monkeypatch, overloaded_later)
    monkeypatch.setattr(asking, "PATIENCE_SECONDS", 0.05)
    assert "Error: the server is overloaded" in export(crowd, "--force", exit_code=1).err
    assert file.read_bytes() == earlier
    assert list(file.parent.iterdir()) == [file]


def test_it_needs_the_replica_token(serve, sample_location, export, file, monkeypatch):
    node = serve(sample_location, settings=ServerSettings(Tokens(listener="personal", replica="follower")))
    monkeypatch.setenv("DEEPCUTS_TOKEN", "personal")
    assert "needs the replica token" in export(node, exit_code=1).err
    monkeypatch.setenv("DEEPCUTS_TOKEN", "follower")
    export(node)
    assert mixes(file).keys() == {"ann", "bob"}


def test_it_says_why_there_are_no_rows(sample, empty, export, file):
    assert "has no listeners" in export(empty, exit_code=1).err
    run = export(sample, "--attribute", "teritory=SE")
    assert not mixes(file)
    assert run.lines[-1].endswith("--heard: 2.")
    assert "No track has an attribute named 'teritory'" in run.err
