"""The recipe in docs/deploying.md, with the console as the exporter."""

import json
import re
import sysconfig
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import grpc

from deepcuts import RecommendRequest, Seed
from deepcuts.recommender.v1.recommender_pb2_grpc import RecommenderServiceStub
from tests.deploy.tools import ROOT
from tests.harness.http import RECOMMEND, post
from tests.harness.processes import Process, free_address, store_options

TRACE = "0af7651916cd43dd8448eb211c80319c"
PARENT = f"00-{TRACE}-b7ad6b7169203331-01"


def recipe():
    manual = (ROOT / "docs/deploying.md").read_text()
    return dict(re.findall(r"^export (OTEL_\w+)=(\S+)", manual, re.MULTILINE))


def test_a_callers_trace_goes_on_through_the_recommender_to_tag_graph_by_grpc_and_http(
    sample_location, tmp_path
):
    programs, address, http_address = Path(sysconfig.get_path("scripts")), free_address(), free_address()
    command = [
        programs / "opentelemetry-instrument",
        programs / "deepcuts",
        "serve",
        "tag-graph",
        "recommender",
        f"--http-listen={http_address}",
    ]
    # The spans are printed at exit, where the log cannot cut into them.
    variables = recipe() | {"OTEL_TRACES_EXPORTER": "console", "OTEL_BSP_SCHEDULE_DELAY": "600000"}
    server = Process([*command, "--listen", address, *store_options(sample_location)], tmp_path, **variables)
    try:
        server.await_output('"event": "serving"')
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            RecommenderServiceStub(channel).Recommend(
                RecommendRequest(seeds=[Seed(query="tutu")]),
                metadata=[("traceparent", PARENT)],
            )
        with closing(HTTPConnection(http_address)) as connection:
            assert (
                post(connection, RECOMMEND, {"seeds": [{"query": "tutu"}]}, traceparent=PARENT).status == 200
            )
        server.terminate()
        assert server.exit_code() == 0
    finally:
        server.kill()
    spans = map(json.loads, re.findall(r"^\{\n.*?^\}", server.output, re.MULTILINE | re.DOTALL))
    ours = [span for span in spans if span["context"]["trace_id"] == f"0x{TRACE}"]
    assert Counter((span["kind"], span["name"].rpartition("/")[2]) for span in ours) == {
        ("SpanKind.SERVER", "Recommend"): 2,
        ("SpanKind.CLIENT", "SearchTracks"): 2,
        ("SpanKind.SERVER", "SearchTracks"): 2,
    }
    assert "Traceback" not in server.output
