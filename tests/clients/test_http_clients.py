"""curl and the official Connect client, against the HTTP port."""

import json
import os
import subprocess
import sysconfig
from contextlib import closing
from pathlib import Path

import pytest

from tests.deploy.tools import ROOT, TOOLS, missing, tool
from tests.harness.http import RECOMMEND, TAG_GRAPH, with_http
from tests.harness.node import Node, recommended
from tests.harness.stored import behind

PACKAGES = TOOLS / "node-client/node_modules"


@pytest.fixture(scope="module")
def target(redis_server, trained):
    behind(location := redis_server.location()).replace_contents(behind(trained.location).contents())
    with closing(Node(location, evaluation=True, language=True, settings=with_http())) as node:
        node.url = f"http://{node.server.http.address}"
        yield node


@pytest.fixture
def expected(target):
    """What gRPC answers."""
    seed = target.client.search("rock")[0].track_id
    tracks = recommended(target.client.recommend([seed], page_size=200))
    (score,) = target.client.score_playlists([[seed, *tracks]]).scores
    assert len(tracks) > 100
    return {"seed": seed, "recommended": tracks, "score": score.co_listen_score, "language": "de"}


def test_curl_calls_all_four_services_with_no_header_but_the_content_type(target, expected):
    def curl(name, fields, *options):
        command = [tool("curl"), "-sSf", "--noproxy", "*", "-H", "Content-Type: application/json", *options]
        return json.loads(
            subprocess.check_output([*command, "-d", json.dumps(fields), f"{target.url}/{name}"])
        )

    seed = curl(f"{TAG_GRAPH}/SearchTracks", {"query": "rock"})["tracks"][0]["trackId"]
    page = curl(RECOMMEND, {"seeds": [{"trackId": seed}], "pageSize": 200}, "--compressed")
    tracks = [entry["track"]["trackId"] for entry in page["recommendations"]]
    scored = curl(
        "deepcuts.evaluation.v1.EvaluationService/ScorePlaylists",
        {"playlists": [{"trackIds": [seed, *tracks]}]},
    )
    predicted = curl(
        "deepcuts.language.v1.LanguageService/PredictLanguages",
        {"songs": [{"title": "Ich will nicht nach Hause gehen"}]},
    )
    assert expected == {
        "seed": seed,
        "recommended": tracks,
        "score": scored["scores"][0]["coListenScore"],
        "language": predicted["predictions"][0]["language"],
    }


@pytest.mark.parametrize("format_", ["json", "binary"])
def test_the_connect_client_calls_all_four_services_and_reads_errors(target, expected, tmp_path, format_):
    if not (PACKAGES / "@connectrpc").exists():
        missing("@connectrpc/connect")
    buf, descriptors = Path(sysconfig.get_path("scripts"), "buf"), tmp_path / "deepcuts.binpb"
    subprocess.run([buf, "build", ROOT / "protos", "-o", descriptors], check=True)

    def run(query):
        command = [
            tool("node"),
            ROOT / "tests/clients/node/connect.js",
            descriptors,
            target.url,
            query,
            format_,
        ]
        variables = os.environ | {"NODE_PATH": str(PACKAGES)}
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    assert (result := run("rock")).stderr == ""
    assert json.loads(result.stdout) == expected
    assert run("long" * 1000).stderr.startswith("InvalidArgument: query")
