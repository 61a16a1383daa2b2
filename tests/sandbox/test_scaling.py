"""The shipped daemon, over gRPC, against the sandbox."""

import re
import subprocess

from support.cluster import node_type, running_processes
from support.paths import AUTOSCALER, SOURCE_DIR
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config


def test_the_demo_scales_up_replaces_a_node_and_returns_to_zero():
    demo = subprocess.run(
        [SOURCE_DIR / "scripts" / "demo", AUTOSCALER], capture_output=True, text=True, check=False
    )
    assert demo.returncode == 0, demo.stdout + demo.stderr
    before, after = demo.stdout.split("Killed node with IP")
    assert "workers: 2 gpu, 2 large, 1 small; work: 0 waiting, 38 running" in before
    assert "Launching" in after
    assert "workers: none; work: 0 waiting, 0 running" in after
    left = [line for line in running_processes().values() if line.startswith(str(AUTOSCALER))]
    assert left == []


def test_a_legacy_file_launches_one_probe_and_then_the_right_number(tmp_path):
    config = {
        "cluster_name": "legacy",
        "provider": {"type": "sandbox", "boot_seconds": 1},
        "min_workers": 0,
        "max_workers": 20,
        "head_node": {"InstanceType": "m5.xlarge"},
        "worker_nodes": {"InstanceType": "m5.xlarge"},
    }
    with Sandbox(tmp_path, config) as cluster:
        # The head takes four, as does each worker.
        cluster.submit("--wait", actors=24)
        probing, _ = cluster.log().split("Learned from sim-000002")
        assert re.findall(r"Launching (\d+)", probing) == ["1"]
        assert cluster.counts()["workers"] == cluster.counts()["machines_launched"] - 1 == 5


def test_groups_selectors_and_requests_each_bring_their_nodes(tmp_path):
    config = sandbox_config(
        cpu=node_type({"CPU": 4}, price_per_hour=1),
        east=node_type({"CPU": 4}, labels={"zone": "east"}, price_per_hour=2),
        gpu=node_type({"GPU": 1}, price_per_hour=3),
    )
    with Sandbox(tmp_path, config) as cluster:
        cluster.submit("--wait", groups=1, strategy="STRICT_SPREAD", bundles=[{"CPU": 1}] * 3)
        cluster.submit("--wait", actors=1, label_selector={"zone": "east"})
        cluster.run("request", "--bundles", '[{"GPU": 1}]')
        cluster.wait_until(workers_by_type={"cpu": 3, "east": 1, "gpu": 1})

        cluster.submit(actors=1, resources={"CPU": 5})
        infeasible = wait_for(
            "the report", lambda: cluster.world()["report"]["infeasible_resource_requests"]
        )
        assert [request["resources_bundle"] for request in infeasible] == [{"CPU": 5}]


def test_demand_moves_from_a_sold_out_type_and_a_preempted_node_is_replaced(tmp_path):
    config = sandbox_config(
        spot=node_type({"CPU": 4}, price_per_hour=1), full=node_type({"CPU": 4}, price_per_hour=3)
    )
    with Sandbox(tmp_path, config) as cluster:
        cluster.run("sandbox market", "--type", "spot", "--capacity", 1)
        cluster.submit("--wait", actors=3, resources={"CPU": 4})
        assert cluster.counts()["workers_by_type"] == {"full": 2, "spot": 1}
        failed = wait_for(
            "the report", lambda: cluster.world()["report"]["failed_instance_requests"]
        )
        assert "no capacity" in failed[0]["reason"]

        (spot,) = [each for each in cluster.world()["machines"] if each["node_type"] == "spot"]
        cluster.run("sandbox preempt", "--instance-id", spot["id"], "--notice", 1)
        cluster.wait_until(workers_by_type={"full": 3}, running=3, interrupted=1)


def test_a_machine_whose_ray_has_stopped_is_replaced(tmp_path):
    with Sandbox(tmp_path, sandbox_config(cpu=node_type({"CPU": 1}, min_workers=1))) as cluster:
        cluster.wait_for_workers(1)
        cluster.run("kill-random-node", "-y")
        cluster.wait_until(machines_launched=3, workers=1, live_nodes=2)


def test_a_tpu_slice_starts_from_zero_for_rays_slice_api(tmp_path):
    tpu = node_type(
        {"CPU": 4, "TPU": 4}, first_host_resources={"TPU-v4-16-head": 1}, hosts_per_replica=2
    )
    with Sandbox(tmp_path, sandbox_config(tpu=tpu)) as cluster:
        selector = {"ray.io/tpu-worker-id": "0", "ray.io/tpu-pod-type": "v4-16"}
        cluster.submit(actors=1, resources={"TPU-v4-16-head": 1}, label_selector=selector)
        cluster.submit(actors=2, resources={"TPU": 4, "accelerator_type:TPU-V4": 0.001})
        cluster.wait_until(running=3)


def test_a_backlog_that_is_planned_in_the_background_is_served_and_explained(tmp_path):
    config = sandbox_config(
        idle_seconds=1, settings={"max_workers": 2}, cpu=node_type({"CPU": 4}, price_per_hour=1)
    )
    with Sandbox(tmp_path, config) as cluster:
        cluster.submit(groups=1100, bundles=[{"CPU": 4}])
        cluster.wait_until(workers=2, running=2)
        wait_for("the reasons", lambda: len(cluster.status()["unplaced"]) == 1098)
        cluster.run("sandbox cancel")
        cluster.wait_until(workers=0, machines_launched=3)
