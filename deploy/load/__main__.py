"""`make load`: runs k6 against the servers that the environment names, or else against one of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.stack import forget_other_servers, importing, run_command, serve
from deepcuts_cli.demo.fiction import write_catalogue
from deploy.load import K6

_TRACKS = 20_000


def _against_own_server() -> int:
    forget_other_servers()
    print(f"No DEEPCUTS_ADDRESS, so serving {_TRACKS:,} generated tracks on loopback.", flush=True)
    with tempfile.TemporaryDirectory() as scratch, serve("--data", scratch) as server:
        write_catalogue(tables := Path(scratch, "tables"), _TRACKS)
        run_command(*importing(server.address, Path(scratch), tables))
        return subprocess.call(K6, env=os.environ | {"DEEPCUTS_ADDRESS": server.address})


def main() -> int:
    named = (name for name, value in os.environ.items() if value and name.startswith("DEEPCUTS_"))
    if any(name.endswith("_ADDRESS") for name in named):
        return subprocess.call(K6)
    return _against_own_server()


if __name__ == "__main__":
    sys.exit(main())
