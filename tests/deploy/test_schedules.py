"""The CronJobs. The other files check their pods and their validity, as for every kustomization."""

from tests.deploy.manifests import build, container, pods, with_tls


def test_no_two_scheduled_runs_can_overlap():
    busy = []
    for spec in (one["spec"] for one in build("schedules")):
        assert spec["concurrencyPolicy"] == "Forbid"
        minute, hour, *_ = spec["schedule"].split()
        start = 3600 * int(hour) + 60 * int(minute)
        longest = spec["startingDeadlineSeconds"] + spec["jobTemplate"]["spec"]["activeDeadlineSeconds"]
        busy.append((start, start + longest))
    (start, end), (next_start, next_end) = sorted(busy)
    assert end <= next_start
    assert next_end <= start + 24 * 3600


def test_a_schedule_runs_the_jobs_own_pod_and_tags_only_after_training(tmp_path):
    tree = with_tls(tmp_path)
    scheduled = pods(build("schedules", tree))
    assert scheduled["deepcuts-train"] == pods(build("jobs/train", tree))["deepcuts-train"]
    language = scheduled["deepcuts-language-train"]
    (first,), second = language["spec"]["initContainers"], container(language)
    assert (first["args"], second["args"]) == (["language", "train"], ["language", "tag"])
    (job,) = pods(build("jobs/language-train", tree)).values()
    for key in ("image", "env", "securityContext", "volumeMounts", "resources"):
        assert first[key] == second[key] == container(job)[key]
