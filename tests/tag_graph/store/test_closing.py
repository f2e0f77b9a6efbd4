from concurrent.futures import ThreadPoolExecutor

from deepcuts_tag_graph.store.redis_primary import Primary
from deepcuts_tag_graph.store.redis_url import parse_url
from tests.harness.cluster import primary_client
from tests.harness.waiting import eventually


def test_closing_lets_another_threads_read_finish_and_then_drops_its_connection(own_redis):
    """The scrubber and the other background threads may be reading when the server stops."""
    primary, other = Primary(parse_url(own_redis.url), "key", []), primary_client(own_redis.location())

    def blocked():
        return [one["id"] for one in other.client_list() if one["cmd"] == "blpop"]

    with ThreadPoolExecutor() as pool:
        reading = pool.submit(primary.run, lambda send: send("BLPOP", "key", 10))
        eventually(lambda: len(blocked()), 1)
        before = blocked()
        primary.close()
        assert blocked() == before
        other.rpush("key", "value")
        assert reading.result() == [b"key", b"value"]
    eventually(blocked, [])
