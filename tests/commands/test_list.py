"""`list`, and clusters' names in place of their files."""

import json
import shutil

from support.cluster import Cluster, cluster_config
from support.program import autoscaler, wait_for


def listed(cluster, *flags):
    done = autoscaler("list", "--json", "--wait", 60, *flags, env=cluster.env)
    return {entry["name"]: entry for entry in json.loads(done.stdout)["clusters"]}


def by_name(cluster, *words, **options):
    return autoscaler(*words, env=cluster.env, cwd="/", **options)


def test_a_cluster_is_listed_from_up_to_down(stopped):
    cluster = stopped
    assert listed(cluster) == {}
    types = cluster.config["available_node_types"]
    types["head"]["price_per_hour"] = 0.1
    types["small"] |= {"price_per_hour": 0.5, "min_workers": 2}
    cluster.save()
    cluster.up()
    cluster.wait_for_workers(2)
    entry = listed(cluster)["test"]
    expected = {"state": "running", "workers": 2, "cpus": 8, "price_per_hour": 1.1}
    assert expected.items() <= entry.items()
    assert entry["age_s"] >= 0
    row = by_name(cluster, "list", "--wait", 60).stdout.splitlines()[1].split()
    assert row[:7] == ["test", "sandbox", "running", "2", "8", "0", "$1.10"]

    assert "did you mean 'test'" in by_name(cluster, "down", "tests", "-y", expect=2).stderr
    by_name(cluster, "stop-daemon", "test")
    assert listed(cluster)["test"]["state"] == "no_daemon"
    by_name(cluster, "down", "test", "-y")
    assert listed(cluster) == {}
    assert listed(cluster, "--all")["test"]["state"] == "down"
    by_name(cluster, "up", "test", "-y")
    assert listed(cluster)["test"]["state"] == "running"


def test_a_name_outlasts_the_file(stopped):
    cluster = stopped
    cluster.up("-n", "other")
    assert json.loads(by_name(cluster, "up", "other", "--json").stdout)["steps"] == []
    cluster.path.write_text("max_workers: many")
    assert "max_workers" in by_name(cluster, "up", "other", "-y", expect=2).stderr
    cluster.path.unlink()
    for command in ("status", "why", "plan", "validate", "migrate", "get-head-ip", "request"):
        assert "is gone" in by_name(cluster, command, "other").stderr
    by_name(cluster, "up", "other", "-y")
    by_name(cluster, "sandbox", "submit", "other", "--tasks", 1, "--seconds", 0.01, "--wait")
    assert listed(cluster)["other"]["file"] == str(cluster.path)
    assert "the head and 1 worker" in by_name(cluster, "down", "other", "-y").stdout


def test_a_file_that_now_describes_another_cluster_is_not_used(cluster):
    cluster.run("stop-daemon")
    cluster.config["cluster_name"] = "second"
    cluster.save()
    cluster.up()
    assert "another cluster" in by_name(cluster, "down", "test", "-y").stderr
    assert {name: entry["state"] for name, entry in listed(cluster).items()} == {
        "second": "running"
    }


def test_a_shared_name_is_never_guessed(cluster, tmp_path):
    address = cluster.status()["gcs"]["address"]
    config = cluster_config({"type": "readonly", "gcs_address": address})
    watcher = Cluster(tmp_path / "watcher", config, cluster.env)
    with watcher.background("daemon"):
        wait_for("both", lambda: len(listed(cluster)) == 2)
        providers = {name: entry["provider"] for name, entry in listed(cluster).items()}
        assert providers == {"test@1": "sandbox", "test@2": "readonly"}
        said = by_name(cluster, "down", "test", "-y", expect=2).stderr
        assert "test@1 (sandbox" in said
        for name, provider in providers.items():
            assert (
                json.loads(by_name(cluster, "status", name, "--json").stdout)["provider"]
                == provider
            )


def test_a_file_wins_over_a_name(cluster, tmp_path):
    shutil.copy(cluster.path, tmp_path / "test")
    assert autoscaler("validate", "test", env=cluster.env, cwd=tmp_path).stdout.startswith(
        "test is"
    )
