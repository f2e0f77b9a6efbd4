import json
import os
import subprocess

from deepcuts import Attribute, Track
from deepcuts_tag_graph.store.location import Location
from tests.deploy.test_node_client import PACKAGES
from tests.deploy.tools import ROOT, missing, tool
from tests.harness.waiting import eventually


def test_the_node_client_receives_an_answer_of_over_4_mib(serve, tmp_path):
    if not PACKAGES.exists():
        missing("@grpc/grpc-js")
    node = serve(Location(tmp_path), evaluation=True, language=True)
    notes = [Attribute(name=f"note {number}", value="long" * 1000) for number in range(1100)]
    node.client.upsert_tracks([Track(track_id="big", title="Rock", attributes=notes)])
    revision = node.client.upsert_playlists({"mine": ["big"]}).revision
    for replica in (node.client.replica, node.client.evaluation_replica):
        eventually(lambda replica=replica: replica().revision, revision)
    assert node.client.get_track("big").ByteSize() > 4 * 2**20

    command = [tool("node"), ROOT / "tests/clients/node/client.js", ROOT / "protos", "rock"]
    variables = {"NODE_PATH": str(PACKAGES), "DEEPCUTS_ADDRESS": node.address}
    assert json.loads(subprocess.check_output(command, env=os.environ | variables))["seed"] == "big"
