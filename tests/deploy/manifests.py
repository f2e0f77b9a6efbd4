"""Builds the kustomizations, and reads the image's recipe."""

import json
import re
import shutil
import subprocess
from functools import cache

import yaml

from tests.deploy.tools import ROOT, tool

DEPLOY = ROOT / "deploy"
KUBERNETES = DEPLOY / "kubernetes"
SERVICES = ("tag-graph", "recommender", "evaluation", "language")
KUSTOMIZATIONS = sorted(
    str(path.parent.relative_to(KUBERNETES))
    for path in KUBERNETES.rglob("kustomization.yaml")
    if yaml.safe_load(path.read_text())["kind"] == "Kustomization"
)
DEPLOYMENTS = ("base", "outside-redis", "redis-cluster")
JOBS = [name for name in KUSTOMIZATIONS if name.startswith("jobs/")]


@cache
def build(name, tree=KUBERNETES):
    text = subprocess.check_output([tool("kustomize"), "build", tree / name], text=True)
    return list(yaml.safe_load_all(text))


def with_tls(folder):
    """A copy of the manifests, with TLS turned on as the manual says."""
    tree = shutil.copytree(KUBERNETES, folder / "kubernetes")
    settings = tree / "settings/kustomization.yaml"
    settings.write_text(settings.read_text().replace("# components:", "components:"))
    return tree


def find(objects, kind, name):
    (found,) = [one for one in objects if (one["kind"], one["metadata"]["name"]) == (kind, name)]
    return found


def pods(objects):
    """Each workload's pod template, by the workload's name."""
    specs = {
        one["metadata"]["name"]: spec.get("jobTemplate", one)["spec"]
        for one in objects
        if "template" in (spec := one.get("spec", {})) or "jobTemplate" in spec
    }
    return {name: spec["template"] for name, spec in specs.items()}


def container(pod):
    (only,) = pod["spec"]["containers"]
    return only


def entry_point():
    return json.loads(re.search(r"^ENTRYPOINT (.*)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)[1])


def new_secrets():
    lines = subprocess.check_output([DEPLOY / "new-secrets"], text=True).splitlines()
    return dict(line.split("=") for line in lines)
