import pytest

from tests.deploy.manifests import (
    DEPLOYMENTS,
    KUSTOMIZATIONS,
    SERVICES,
    build,
    container,
    find,
    new_secrets,
    pods,
)


def selects(selector, labels):
    expressions = selector.get("matchExpressions", ())
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(one["key"]) in one["values"] for one in expressions
    )


def selected(selector, objects):
    return {name for name, pod in pods(objects).items() if selects(selector, pod["metadata"]["labels"])}


def secret_keys(pod):
    variables = container(pod)["env"]
    return [one["valueFrom"]["secretKeyRef"] for one in variables if "valueFrom" in one]


@pytest.mark.parametrize("name", KUSTOMIZATIONS)
def test_every_pod_is_confined_probed_and_sized(name):
    assert pods(build(name))
    for pod in pods(build(name)).values():
        assert pod["spec"]["securityContext"]["runAsNonRoot"] is True
        assert pod["spec"]["enableServiceLinks"] is False
        assert pod["spec"]["automountServiceAccountToken"] is False
        assert container(pod)["securityContext"]["readOnlyRootFilesystem"] is True
        assert container(pod)["readinessProbe"]
        assert container(pod)["resources"]["requests"].keys() == {"cpu", "memory"}


@pytest.mark.parametrize("name", KUSTOMIZATIONS)
def test_no_pod_starts_on_the_secrets_that_are_shipped(name):
    for secret in (one for one in build(name) if one["kind"] == "Secret"):
        assert not {"data", "stringData"} & secret.keys()
    for pod in pods(build(name)).values():
        # A scan calls no service, so it is given no token.
        assert any(not key.get("optional") for key in secret_keys(pod)) == (name != "jobs/scan")


def test_new_secrets_are_fresh_and_are_the_ones_that_pods_ask_for():
    asked = {
        key["key"] for pod in pods(build("base") + build("jobs/train")).values() for key in secret_keys(pod)
    }
    first, second = new_secrets(), new_secrets()
    assert first.keys() == asked
    assert not set(first.values()) & set(second.values())


@pytest.mark.parametrize("deployment", DEPLOYMENTS)
@pytest.mark.parametrize("service", SERVICES)
def test_each_service_has_its_own_name_scaler_budget_and_policy(deployment, service):
    objects, name = build(deployment), f"deepcuts-{service}"

    def spec(kind):
        return find(objects, kind, name)["spec"]

    assert spec("Service")["clusterIP"] == "None"
    assert spec("HorizontalPodAutoscaler")["scaleTargetRef"]["name"] == name
    assert "replicas" not in spec("Deployment")
    for selector in (
        spec("Deployment")["selector"],
        {"matchLabels": spec("Service")["selector"]},
        spec("PodDisruptionBudget")["selector"],
        spec("NetworkPolicy")["podSelector"],
    ):
        assert selected(selector, objects + build("jobs/train")) == {name}


def test_only_tag_graph_holds_the_write_token():
    holders = {
        name
        for name, pod in pods(build("base")).items()
        if any(key["key"] in ("WRITE_TOKEN", "JOB_TOKEN") for key in secret_keys(pod))
    }
    assert holders == {"deepcuts-tag-graph"}


def test_followers_and_jobs_reach_tag_graph_and_it_alone_reaches_redis():
    objects = build("base") + build("jobs/train")

    def callers(name):
        rule = find(objects, "NetworkPolicy", name)["spec"]["ingress"][0]
        return selected(rule["from"][0]["podSelector"], objects)

    assert callers("deepcuts-tag-graph") == pods(objects).keys() - {"deepcuts-redis"}
    assert callers("deepcuts-redis") == {"deepcuts-tag-graph"}


def test_only_the_base_brings_a_redis_and_its_data_is_on_a_claim():
    assert [name for name in DEPLOYMENTS if "deepcuts-redis" in pods(build(name))] == ["base"]
    redis = find(build("base"), "StatefulSet", "deepcuts-redis")["spec"]
    arguments, (mount,) = (container(redis["template"])[key] for key in ("args", "volumeMounts"))
    assert arguments[arguments.index("--dir") + 1] == mount["mountPath"]
    assert [claim["metadata"]["name"] for claim in redis["volumeClaimTemplates"]] == [mount["name"]]
