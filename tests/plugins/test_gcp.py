"""Ray's GCPNodeProvider, through the bridge, against the stand-in for Google's API."""

import pytest
import yaml
from support.google.cluster import GcpCluster
from support.google.project import ApiError, Project
from support.google.server import GoogleServer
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


def use_google_client_1_7(cluster, folder):
    """As Ray's default head_setup_commands leave a head."""
    (packages,) = env_bin("google-client-1.7").parent.glob("lib/python3.??/site-packages")
    folder.mkdir()
    for name in ("googleapiclient", "six.py", "uritemplate"):
        (folder / name).symlink_to(packages / name)
    cluster.env["PYTHONPATH"] = str(folder)


@pytest.mark.parametrize("version", ["1.7", "2."])
def test_refusals_have_their_kinds_with_either_client(google, tmp_path, version):
    # These words are in every URL and label, and must not count.
    cluster = GcpCluster(tmp_path, google, cluster_name="quota-timeout")
    if version == "1.7":
        use_google_client_1_7(cluster, tmp_path / "client")
    refusals = [
        ("DENIED", ApiError(403, "forbidden", "Required 'compute.instances.list' permission")),
        ("INVALID_CONFIG", ApiError(404, "notFound", "The resource 'zones/z' was not found")),
        ("QUOTA", ApiError(403, "quotaExceeded", "Over the limit of 24 CPUS")),
        ("TRANSIENT", ApiError(403, "rateLimitExceeded", "Slow down")),
        ("TRANSIENT", ApiError(400, "resourceNotReady", "The resource 'vm' is not ready")),
        ("OUTCOME_UNKNOWN", ApiError(503, "backendError", "Try again")),
    ]
    with cluster.bridge() as bridge:
        assert bridge.value("sys.modules['googleapiclient'].discovery.__file__").startswith(
            str(tmp_path if version == "1.7" else env_bin("ray-clouds").parent)
        )
        bridge.run("""
            from autoscaler_ray_bridge.errors import classify
            def failure():
                try:
                    inventory.instances()
                except Exception as error:
                    return classify(error).encode()
        """)
        for kind, error in refusals:
            google.project.errors["compute.instances.list"] = error
            message = f"HttpError: {error.body['message']}"
            assert bridge.value("failure()") == {"kind": kind, "message": message}


def test_the_examples_worker_conforms_with_the_client_of_rays_defaults(google, tmp_path):
    example = yaml.safe_load((SOURCE_DIR / "configs" / "gcp.yaml").read_text())
    cluster = GcpCluster(tmp_path, google)
    cluster.config["available_node_types"] = example["available_node_types"]
    cluster.save()
    use_google_client_1_7(cluster, tmp_path / "client")
    google.project.page_size = 1
    assert broken_rules(cluster, "--node-type", "worker") == {}


def test_a_withdrawn_image_gets_advice(google, tmp_path):
    cluster = GcpCluster(tmp_path, google)
    # Ray's default types, whose image is common-cpu.
    del cluster.config["available_node_types"], cluster.config["head_node_type"]
    cluster.save()
    said = cluster.run("up", "-y", expect=2).stderr
    assert "family/common-cpu' was not found" in said
    assert "Set `sourceImage` in the node_config of ray_head_default" in said
    assert google.project.vms == {}


def test_only_a_vm_with_the_same_launch_hash_is_started_again(google, tmp_path):
    cluster = GcpCluster(tmp_path, google)
    cluster.config["provider"]["cache_stopped_nodes"] = True
    vms = google.project.vms
    with cluster.bridge() as bridge:
        bridge.run("""
            def launch(request_id, size, count):
                config = {"machineType": size, "networkInterfaces": [{"accessConfigs": [{}]}]}
                tags = {
                    "ray-launch-request": request_id,
                    "ray-node-name": "ray-test-worker",
                    "ray-node-type": "worker",
                    "ray-user-node-type": "vm",
                }
                request = Request(request_id, NodeType("vm", config, {}, {}), count, tags)
                return [instance.id for instance in launcher.launch(request).instances]
        """)
        (small,) = bridge.value("launch('first', 'e2-medium', 1)")
        bridge.run(f"inventory.terminate([{small!r}])")
        labels = dict(vms[small]["labels"])

        (large,) = bridge.value("launch('edited', 'n1-standard-8', 1)")
        assert vms[large]["machineType"].endswith("/n1-standard-8")
        assert (vms[small]["status"], vms[small]["labels"]) == ("TERMINATED", labels)

        at_start = []
        google.project.after["compute.instances.start"] = lambda: at_start.append(
            vms[small]["labels"]["ray-launch-request"]
        )
        assert set(bridge.value("launch('undone', 'e2-medium', 2)")) == vms.keys() - {large}
        assert (at_start, len(vms)) == (["undone"], 3)

        # As a machine that Ray launched and `up` adopted.
        bridge.run(f"inventory.terminate([{large!r}])")
        adopted = vms[large]["labels"]
        adopted["autoscaler-launch-config"] = adopted.pop("ray-launch-config")
        assert bridge.value("launch('adopted', 'n1-standard-8', 1)") == [large]
