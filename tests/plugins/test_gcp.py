"""Ray's GCPNodeProvider, through the bridge, against the stand-in for Google's API."""

import pytest
from support.google.cluster import GcpCluster
from support.google.project import Project
from support.google.server import GoogleServer
from support.interpreter import Interpreter
from support.paths import SOURCE_DIR, env_bin
from support.plugins import broken_rules


@pytest.fixture
def google(tmp_path):
    with GoogleServer(Project(), tmp_path) as server:
        yield server
    assert server.faults == []


def test_pods_conform_on_listings_of_many_pages(google, tmp_path):
    google.project.page_size = 1
    assert broken_rules(GcpCluster(tmp_path, google), "--node-type", "pod") == {}
    assert google.project.vms == google.project.pods == {}


def test_a_sold_out_zone_is_no_capacity(google, tmp_path):
    message = "The zone does not have enough resources available to fulfill the request."
    refusal = {"errors": [{"code": "ZONE_RESOURCE_POOL_EXHAUSTED", "message": message}]}
    google.project.refusals["n2-standard-2"] = refusal
    broken = broken_rules(GcpCluster(tmp_path, google), "--node-type", "vm")
    assert broken["launch-gives-instances"].startswith("Launch failed (no capacity)")
    assert message in broken["launch-gives-instances"]
    assert google.project.vms == {}


def test_a_bad_token_is_reported_without_the_token(google, tmp_path):
    cluster = GcpCluster(tmp_path, google)
    cluster.config["provider"]["gcp_credentials"]["credentials"] = "not-the-token"
    cluster.save()
    message = cluster.run("get-head-ip", expect=1).stderr
    assert "RefreshError" in message
    assert "not-the-token" not in message
    assert "Traceback" not in message


def test_a_dry_run_creates_nothing(google, tmp_path):
    preview = GcpCluster(tmp_path, google).run("up", "--dry-run").stdout
    assert "create a service account for the head" in preview
    project = google.project
    assert not (project.vms or project.accounts or project.ssh_keys)


def test_sizes_come_from_the_machine_type(google, tmp_path):
    cluster = GcpCluster(tmp_path, google)
    cards = [{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": 1}]
    cluster.config["available_node_types"] |= {
        "a100": {"node_config": {"machineType": "a2-highgpu-2g"}},
        "t4": {"node_config": {"machineType": "n1-standard-8", "guestAccelerators": cards}},
    }
    cluster.save()
    listed = cluster.json("offerings")["offerings"]
    sizes = {name: listed[name][0]["resources"] for name in ("a100", "t4", "vm")}
    memory = {name: round(size.pop("memory") / 0.7 / 2**30) for name, size in sizes.items()}
    assert memory == {"a100": 170, "t4": 30, "vm": 8}
    assert sizes == {
        "a100": {"CPU": 24, "GPU": 2, "accelerator_type:A100": 1},
        "t4": {"CPU": 8, "GPU": 1, "accelerator_type:T4": 1},
        "vm": {"CPU": 1, "vm": 1},
    }
    assert cluster.json("plan", "--demand", "3 x {GPU: 2}")["launch"] == {"a100": 3}


def test_a_spot_vm_that_google_stops_is_listed_with_a_notice(google, tmp_path):
    cluster = GcpCluster(tmp_path, google)
    labels = {"ray-cluster-name": "test", "ray-node-type": "worker"}
    network = [{"networkIP": "127.0.0.9", "accessConfigs": [{"natIP": "127.0.0.9"}]}]
    for name, model in (("spot", "SPOT"), ("ours", "SPOT"), ("standard", "STANDARD")):
        google.project.vms[f"{name}-compute"] = {
            "name": f"{name}-compute",
            "machineType": "n2-standard-2",
            "status": "RUNNING",
            "labels": labels,
            "networkInterfaces": network,
            "scheduling": {"provisioningModel": model},
        }
    bridge = Interpreter(env_bin("ray-clouds") / "python", cluster.env, tmp_path / "bridge.log")
    bridge.run(f"""
        import pathlib, sys
        sys.path.append({str(SOURCE_DIR / "providers" / "ray_bridge")!r})
        from autoscaler_ray_bridge.inventory import Inventory
        from autoscaler_ray_bridge.loading import load_adapter
        inventory = Inventory(load_adapter({cluster.config!r}, pathlib.Path()))
    """)
    notices = "{one.id: one.interruption for one in inventory.instances()}"
    assert list(bridge.value(notices).values()) == [None] * 3
    bridge.run("inventory.terminate(['ours-compute'])")
    for vm in google.project.vms.values():
        vm["status"] = "STOPPING"
    assert bridge.value(notices) == {"spot-compute": {"reason": "Google is preempting it"}}
    google.project.vms["spot-compute"]["status"] = "TERMINATED"
    assert bridge.value(notices) == {}
    bridge.close()
