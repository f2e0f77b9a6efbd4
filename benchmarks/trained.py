"""A server that has imported a split's seen part and trained on it, once for every benchmark that asks."""

import time
from functools import cache
from typing import NamedTuple

import psutil
import threadpoolctl

from benchmarks.splits import Rule, Split, own_rule, split
from benchmarks.stack import Bench, importing, run_command, serve
from deepcuts import Client
from deepcuts_cli.connecting import await_replicas
from deepcuts_recommender.training.job import Training, train


class Trained(NamedTuple):
    split: Split
    process: psutil.Process
    client: Client
    training: Training


def say(step: str) -> None:
    print(time.strftime("%H:%M:%S"), step, flush=True)


def _cpu_seconds() -> float:
    """With that of the children that have ended."""
    return sum(psutil.Process().cpu_times()[:4])


@cache
def trained(bench: Bench, rule: Rule) -> Trained:
    folder = bench.scratch / rule.name.lower()
    folder.mkdir(exist_ok=True)
    held_out = split(bench.data, rule, folder)
    server = bench.enter_context(serve("tag-graph", "recommender", "--data", str(folder / "store")))
    client = bench.enter_context(Client(server.address))
    run_command(*importing(server.address, folder, *held_out.paths))
    began = _cpu_seconds()
    with threadpoolctl.threadpool_limits(1):
        training = train(client.tag_graph, progress=say)
    if rule is own_rule(bench.data):
        cells = {"Rows": f"{(~held_out.held_out).sum():,}", "CPU time": f"{_cpu_seconds() - began:.0f} s"}
        bench.record("training on public data", {"Data": bench.label}, cells)
    await_replicas(client, training.revision or 0)
    return Trained(held_out, server.process, client, training)
