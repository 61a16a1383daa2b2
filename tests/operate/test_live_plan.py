"""`plan` on a running cluster, where the daemon knows what no snapshot shows."""

import json
import stat

from support.cluster import node_type
from support.program import autoscaler, wait_for


def test_it_counts_the_daemons_booting_nodes_and_backoffs(make_cluster):
    cluster = make_cluster(
        cpu=node_type({"CPU": 4}, price_per_hour=0.25),
        gpu=node_type({"CPU": 1, "GPU": 1}, price_per_hour=1),
    )
    cluster.run("sandbox market", "--type", "cpu", "--never-joins")
    cluster.run("sandbox market", "--type", "gpu", "--capacity", 0)
    for resources in ({"CPU": 4}, {"GPU": 1}):
        cluster.run("sandbox submit", "--actors", 2, "--resources", json.dumps(resources))
    wait_for("two booting nodes", lambda: len(cluster.workers()) == 2)

    def backed_off():
        plan = cluster.json("plan")
        return plan if [entry["cause"] for entry in plan["unplaced"]] == ["back_off"] else None

    assert wait_for("the backoff", backed_off)["launch"] == {}
    assert cluster.json("plan", "--live", "--demand", "3 x {CPU: 4}")["launch"]["cpu"] == 3
    assert len(cluster.workers()) == 2
    assert stat.S_IMODE(cluster.state_dir.stat().st_mode) == 0o700


def test_another_file_shows_what_it_would_do_and_changes_nothing(make_cluster, tmp_path):
    cluster = make_cluster()
    cluster.config["available_node_types"]["cpu"]["min_workers"] = 2
    draft = tmp_path / "draft.yaml"
    draft.write_text(json.dumps(cluster.config))
    plan = json.loads(autoscaler("plan", draft, "--json", env=cluster.env).stdout)
    assert plan["launch"] == {"cpu": 2}
    assert cluster.json("plan")["launch"] == {}
    assert cluster.workers() == []


def test_without_a_daemon_it_plans_from_the_snapshot(make_cluster):
    cluster = make_cluster()
    cluster.run("stop-daemon")
    cluster.run("sandbox submit", "--actors", 2, "--resources", json.dumps({"CPU": 4}))
    assert cluster.json("plan")["launch"] == {"cpu": 2}
