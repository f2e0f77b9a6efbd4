"""Which warm-ups a first start leaves until it is serving, and in which order they then run."""

from functools import partial

from deepcuts_core.replica.postponing import PostponedWarmUps
from tests.harness.languages import catalogue_of
from tests.harness.sample import SAMPLE


def steps(done, *names):
    return [partial(done.append, name) for name in names]


def test_a_server_that_starts_with_tracks_postpones_nothing():
    postponed, done = PostponedWarmUps(["one"]), []
    assert not postponed.takes("one", catalogue_of(SAMPLE), steps(done, "full"))
    assert not postponed.takes("one", catalogue_of({}), steps(done, "emptied"))
    postponed.run()
    assert done == []


def test_first_steps_come_first_and_each_runs_on_the_latest_snapshot():
    postponed, done = PostponedWarmUps(["one", "two"]), []
    assert postponed.takes("two", catalogue_of({}), steps(done, "two"))
    assert postponed.takes("one", catalogue_of({}), steps(done, "outdated", "outdated"))
    assert postponed.takes("one", catalogue_of(SAMPLE), steps(done, "one, first", "one, second"))
    assert done == []
    postponed.run()
    assert done == ["one, first", "two", "one, second"]
    assert not postponed.takes("one", catalogue_of({}), steps(done, "later"))


def test_a_step_that_fails_stops_no_other():
    postponed, done = PostponedWarmUps(["one"]), []
    postponed.takes("one", catalogue_of({}), [lambda: 1 / 0, *steps(done, "next")])
    postponed.run()
    assert done == ["next"]
