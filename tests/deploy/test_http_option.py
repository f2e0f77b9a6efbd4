import shutil

from tests.deploy.manifests import KUBERNETES, SERVICES, build, container, find, pods


def test_the_http_port_is_closed_until_it_is_turned_on_and_then_open_to_those_who_reach_grpc(tmp_path):
    assert "7790" not in str(build("base"))
    tree = shutil.copytree(KUBERNETES, tmp_path / "kubernetes")
    template = tree / "templates/service/kustomization.yaml"
    template.write_text(template.read_text().replace("# - ../../http", "- ../../http"))
    objects = build("base", tree)
    for name in (f"deepcuts-{service}" for service in SERVICES):
        variables = container(pods(objects)[name])["env"]
        assert {"name": "DEEPCUTS_HTTP_LISTEN", "value": "0.0.0.0:7790"} in variables
        assert {"name": "http", "port": 7790} in find(objects, "Service", name)["spec"]["ports"]
        rules = find(objects, "NetworkPolicy", name)["spec"]["ingress"]
        assert [{"port": 7700}, {"port": 7790}] in [rule["ports"] for rule in rules]
