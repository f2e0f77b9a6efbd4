from contextlib import closing

from deepcuts_cli import step_log
from tests.harness.waiting import eventually


def test_the_first_step_shows_at_once_and_a_burst_shows_only_its_last(monkeypatch):
    monkeypatch.setattr(step_log, "TICK_SECONDS", 0.05)
    lines = []
    with closing(step_log.StepLog(lines.append)) as log:
        log.step("Loading")
        assert lines == ["[0:00:00] Loading"]
        for number in range(1000):
            log.step(f"Step {number}")
        eventually(lambda: lines[-1].endswith("] Step 999"))
    assert len(lines) < 10
