"""Which of the paper's findings hold, over sampled inputs."""

import json
from pathlib import Path

from benchmarks.stack import Bench, Running, addresses, run_command, serve
from deepcuts_core.metrics.ranking import Estimate
from deepcuts_core.reports.report import shown

_INPUTS = 300


def experiment(bench: Bench, evaluation: Running, inputs: int) -> Path:
    """Returns its report."""
    deployment, out = bench.deployment, bench.scratch / "experiment"
    servers = {
        "tag-graph": deployment.tag_graph,
        "recommender": deployment.recommender,
        "evaluation": evaluation,
    }
    run_command("experiment", "--sample", str(inputs), "--out", str(out), variables=addresses(servers))
    return out / "report.json"


def run(bench: Bench) -> None:
    with serve("evaluation", "--tag-graph-address", bench.deployment.tag_graph.address) as evaluation:
        report = json.loads(experiment(bench, evaluation, _INPUTS).read_bytes())
    for claim in report["tables"]["claims"]:
        cell = claim["Verdict"].capitalize()
        if claim["Verdict"] != "too little data to say":
            cell += f": {shown(Estimate(claim['Value'], claim['Value low'], claim['Value high']))}"
        bench.record("findings", {"Claim": claim["Claim"]}, {"Measure": claim["Measure"], bench.label: cell})
