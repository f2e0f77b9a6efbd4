"""The dashboard and the alerts, against what the servers export."""

import json
import re
import sys

import grpc
import pytest
import yaml

from deepcuts import Client, Seed
from tests.deploy.manifests import DEPLOY, SERVICES
from tests.harness.metrics import scrape

DASHBOARD = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())
ALERTS = yaml.safe_load((DEPLOY / "monitoring/alerts.yaml").read_text())
QUERIES = {panel["title"]: " ".join(one["expr"] for one in panel["targets"]) for panel in DASHBOARD["panels"]}
QUERIES |= {rule["alert"]: rule["expr"] for group in ALERTS["groups"] for rule in group["rules"]}
STATUSES = {code.name for code in grpc.StatusCode}
# A name with an underscore that is no function and no variable of Grafana's, and its selector.
SERIES = re.compile(r"(?<![\w$])([a-z]+_[a-z_]+)\b(?!\()(?:\{(.*?)\})?")


@pytest.fixture(scope="module")
def exported(deployed, secrets):
    with Client(deployed.address("recommender", "grpc"), token=secrets["READ_TOKEN"]) as client:
        client.recommend(Seed(query="rock"))
    return [sample for name in SERVICES for sample in scrape(deployed.address(name, "metrics"))]


@pytest.mark.parametrize("title", QUERIES)
def test_a_query_names_only_series_and_labels_that_are_exported(exported, title):
    named, labels = SERIES.findall(QUERIES[title]), {"job", "instance"}
    assert named
    for metric, selector in named:
        series = [sample.labels for sample in exported if sample.name == metric]
        if metric.startswith("process_") and sys.platform != "linux":
            pytest.skip("prometheus_client has process metrics on Linux only")
        assert series, metric
        labels |= series[0].keys()
        for label, operator, value in re.findall(r'(\w+)([=!~]+)"(.*?)"', selector):
            values = {one[label] for one in series}
            # A status has no series until a call ends in it.
            assert operator != "=" or value in (values | STATUSES if label == "status" else values)
    for grouping in re.findall(r"\b(?:by|on) \((.*?)\)", QUERIES[title]):
        assert set(grouping.split(", ")) <= labels
