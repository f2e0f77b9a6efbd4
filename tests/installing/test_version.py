from importlib.metadata import version

from tests.harness.commands import run_here


def test_the_command_shows_the_installed_version(capfd):
    assert run_here(capfd, "--version").out == f"deepcuts {version('deepcuts')}\n"
