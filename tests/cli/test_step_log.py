from contextlib import closing

from deepcuts_cli import step_log
from tests.harness.waiting import eventually


def test_a_burst_of_steps_shows_few_lines_and_ends_with_the_last(monkeypatch):
    monkeypatch.setattr(step_log, "TICK_SECONDS", 0.05)
    lines = []
    with closing(step_log.StepLog(lines.append)) as log:
        for number in range(1000):
            log.step(f"Step {number}")
        eventually(lambda: any(line.endswith("] Step 999") for line in lines))
    assert len(lines) < 10


def test_a_job_that_ends_in_its_first_step_shows_nothing():
    lines = []
    with closing(step_log.StepLog(lines.append)) as log:
        log.step("Loading")
    assert lines == []
