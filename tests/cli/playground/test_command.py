"""`deepcuts playground` as a process, and the code that it offers to copy."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import trustme

from deepcuts import Client
from deepcuts_cli.demo import command as demo
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.settings import ServerSettings
from tests.cli.playground.awkward import QUOTED_ID
from tests.deploy.tools import tool
from tests.harness.processes import COMMAND, Process


def run(program, code, **variables):
    return subprocess.check_output([program, "-c", code], text=True, env=os.environ | variables)


def by_python(answer, **variables):
    return [line.split("\t")[0] for line in run(sys.executable, answer["python"], **variables).splitlines()]


def by_grpcurl(answer, **variables):
    path = os.pathsep.join([str(Path(tool("grpcurl")).parent), os.environ["PATH"]])
    entries = json.loads(run("sh", answer["grpcurl"], PATH=path, **variables))["recommendations"]
    return [entry["track"].get("trackId") or entry["track"]["track_id"] for entry in entries]


def shown(answer):
    return [entry["track"]["track_id"] for entry in answer["recommendations"]]


@pytest.mark.parametrize("rerun", [by_python, by_grpcurl])
@pytest.mark.parametrize("algorithm", ["tag-cosine", "tf"])
def test_copied_code_runs_whatever_quotes_an_id_holds(playground, awkward, algorithm, rerun):
    choices = {"liked": ["markup"], "disliked": [QUOTED_ID], "languages": ["sv", "en"], "discovery": 0}
    answer = playground(awkward.client).call("recommend", algorithm=algorithm, intent="next", **choices)
    assert rerun(answer) == shown(answer) != []


def test_the_command_uses_the_token_and_tls_and_keeps_them_from_the_page(serve, awkward, tmp_path):
    authority, ca, pem = trustme.CA(), tmp_path / "the ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1", "localhost").private_key_and_cert_chain_pem.write_to_path(pem)
    settings = ServerSettings(Tokens("s3cret", "", "writer"), tls_cert=pem, tls_key=pem)
    address = serve(awkward.location, settings=settings).address
    variables = {"DEEPCUTS_TOKEN": "s3cret", "DEEPCUTS_TLS_CA": str(ca)}
    process = Process([*COMMAND, "playground", "--port", 0], tmp_path, DEEPCUTS_ADDRESS=address, **variables)
    try:
        process.await_output("The playground is at")
        url = re.search(r"http://\S+", process.output)[0]
        body = json.dumps({"liked": [QUOTED_ID], "algorithm": "tag-cosine"}).encode()
        request = Request(f"{url}/api/recommend", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request) as response:
            answer = json.load(response)
        process.terminate()
        assert (process.exit_code(), len(process.output.splitlines())) == (0, 1)
    finally:
        process.kill()
    assert "s3cret" not in json.dumps(answer)
    assert by_python(answer, **variables) == shown(answer) == ["markup", "formula", "long"]
    assert by_grpcurl(answer, **variables) == shown(answer)


def test_the_demo_prints_an_address_that_serves_its_fictional_catalogue(monkeypatch, capsys, votes, sample):
    served = []
    monkeypatch.setattr(
        demo, "serve_until_stopped", lambda server, _: served.append(server.calls["/api/catalogue"]({}))
    )
    for module, job in ((demo, "train"), (demo.language, "train"), (demo.language, "tag")):
        monkeypatch.setattr(module, f"{job}_with_progress", lambda *_, **__: None)
    demo._play(sample.client, 0, votes, no_browser=True)
    with Client(re.search(r"The gRPC API is at (\S+)\. ", capsys.readouterr().out)[1]) as client:
        assert (client.replica().tracks, True) == (served[0]["tracks"], served[0]["fictional"])


def test_a_taken_port_is_a_plain_error(playground, sample):
    port = str(playground(sample.client).server.server_address[1])
    done = subprocess.run([*COMMAND, "playground", "--port", port], capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith(f"Error: cannot listen on port {port}")) == (1, True)
