"""TPU pods: their shapes, those that outlive their type, and projects without the TPU API."""

import shutil

import pytest
from support.google.cluster import GcpCluster
from support.google.project import ApiError, Call, Project
from support.google.server import GoogleServer
from support.plugins import broken_rules

LIST_PODS = "tpu.projects.locations.nodes.list"
DISABLED = ApiError(403, "accessNotConfigured", "Cloud TPU API has not been used in project 1")
DENIED = ApiError(403, "forbidden", "Permission 'tpu.nodes.list' denied")
NO_SUCH_ZONE = ApiError(400, "badRequest", "Malformed name: unknown location")
THROTTLED = ApiError(403, "rateLimitExceeded", "Rate Limit Exceeded")
OUTAGE = ApiError(503, "backendError", "The service is currently unavailable")
HAD_PODS = {"autoscaler-had-pods": "true"}


@pytest.fixture
def google(tmp_path):
    with GoogleServer(Project(), tmp_path) as server:
        yield server
    assert server.faults == []


@pytest.fixture
def cluster(google, tmp_path):
    """As on a machine that has never seen a TPU type in the file."""
    made = GcpCluster(tmp_path, google)
    del made.config["available_node_types"]["pod"]
    made.save()
    return made


def labels(kind, node_type, cluster_name="test"):
    return {
        "ray-cluster-name": cluster_name,
        "ray-node-type": kind,
        "ray-user-node-type": node_type,
    }


def add_vm(project, kind, node_type, more_labels=None):
    body = {
        "name": f"ray-test-{kind}-0-compute",
        "machineType": "e2-medium",
        "labels": labels(kind, node_type) | (more_labels or {}),
        "networkInterfaces": [{"accessConfigs": [{}]}],
    }
    project.call("compute.instances.insert", *Call((), {}, body))


def add_pod(project, cluster_name):
    body = {"acceleratorType": "v4-16", "labels": labels("worker", "pod", cluster_name)}
    query = {"nodeId": f"ray-{cluster_name}-worker-0-tpu"}
    project.call("tpu.projects.locations.nodes.create", *Call((), query, body))


def fail_pod_listings(project, error, after=0):
    answers = iter(range(after))

    def fail():
        if next(answers, None) is None:
            raise error

    project.after[LIST_PODS] = fail


def test_down_removes_a_pod_whose_type_has_left_the_file(google, cluster):
    add_vm(google.project, "worker", "vm")
    for name in ("test", "other"):
        add_pod(google.project, name)
    cluster.run("down", "-y")
    assert google.project.vms == {}
    assert list(google.project.pods) == ["ray-other-worker-0-tpu"]


@pytest.mark.parametrize(
    ("error", "more_labels"),
    [(DISABLED, {}), (DENIED, {}), (NO_SUCH_ZONE, {}), (DISABLED, HAD_PODS)],
)
def test_a_cluster_without_pods_needs_no_tpu_api(google, cluster, error, more_labels):
    add_vm(google.project, "worker", "vm", more_labels)
    fail_pod_listings(google.project, error)
    assert "TPU" not in cluster.run("down", "-y").stderr
    assert google.project.vms == {}


@pytest.mark.parametrize(
    ("error", "more_labels"), [(OUTAGE, {}), (THROTTLED, {}), (DENIED, HAD_PODS)]
)
def test_a_failure_is_not_taken_for_no_pods(google, cluster, error, more_labels):
    add_vm(google.project, "head", "head", more_labels)
    add_pod(google.project, "test")
    fail_pod_listings(google.project, error)
    said = cluster.run("get-worker-ips", expect=1).stderr
    assert "cannot list TPU pods" in said
    assert error.body["message"] in said


def test_an_outage_of_the_tpu_api_does_not_stop_a_cluster_that_has_no_pods(google, cluster):
    add_vm(google.project, "worker", "vm")
    fail_pod_listings(google.project, OUTAGE, after=1)
    cluster.run("down", "-y")
    assert google.project.vms == {}


def test_the_head_is_labelled_before_the_first_pod_and_gets_no_right_without_one(
    google, cluster, tmp_path
):
    project = google.project
    assert broken_rules(cluster, "--node-type", "vm") == {}
    assert "roles/tpu.admin" not in str(project.policy)
    shutil.rmtree(cluster.state_dir.parent)

    seen = []
    project.after["tpu.projects.locations.nodes.create"] = lambda: seen.extend(
        vm["labels"].get("autoscaler-had-pods") for vm in project.vms.values()
    )
    assert broken_rules(GcpCluster(tmp_path, google), "--node-type", "pod") == {}
    assert set(seen) == {"true"}


def test_every_generation_has_its_hosts_its_chips_and_the_name_that_ray_gives_it(google, tmp_path):
    shapes = {
        "v2-8": (1, 4),
        "v3-32": (4, 4),
        "v4-16": (2, 4),
        "v5p-128": (16, 4),
        "v5litepod-1": (1, 1),
        "v5litepod-8": (1, 8),
        "v5litepod-16": (4, 4),
        "v6e-4": (1, 4),
        "v6e-256": (64, 4),
        "tpu7x-8": (1, 4),
        "tpu7x-128": (16, 4),
    }
    topologies = {
        "v5p-128": {"type": "V5P", "topology": "4x4x4"},
        "v5litepod-16": {"type": "V5LITE_POD", "topology": "4x4"},
        "v6e-4": {"type": "V6E", "topology": "2x2"},
    }
    configs = [(name, {"acceleratorType": name}) for name in shapes]
    configs += [(name, {"acceleratorConfig": chosen}) for name, chosen in topologies.items()]
    with GcpCluster(tmp_path, google).bridge() as bridge:
        bridge.run("""
            import os
            from ray._private.accelerators import tpu
            def rays_own(name):
                os.environ["TPU_ACCELERATOR_TYPE"] = name
                resources = tpu.TPUAcceleratorManager.get_current_node_additional_resources()
                del resources[os.environ["TPU_NAME"]]
                return resources
        """)
        assert {name.partition("-")[0] for name in shapes} == set(
            bridge.value("tpu.VALID_TPU_TYPES")
        ) - {"v7x"}
        for name, config in configs:
            facts = bridge.value(
                f"vars(adapter.describe_type(NodeType('t', {config}, {{}}, {{}})))"
            )
            hosts, chips = shapes[name]
            assert (facts["hosts_per_replica"], facts["resources"]) == (hosts, {"TPU": chips}), name
            assert facts["first_host_resources"] == bridge.value(f"rays_own({name!r})")


@pytest.mark.parametrize(
    ("accelerator", "head"),
    [("tpu7x-16", "TPU-v7x-16-head"), ("v5litepod-16", "TPU-v5litepod-16-head")],
)
def test_a_pod_is_planned_for_its_head_resource_and_launched(google, tmp_path, accelerator, head):
    cluster = GcpCluster(tmp_path, google)
    cluster.config["available_node_types"]["pod"]["node_config"]["acceleratorType"] = accelerator
    cluster.save()
    assert cluster.json("plan", "--demand", f"2 x {{{head}: 1, TPU: 4}}")["launch"] == {"pod": 2}
    assert broken_rules(cluster, "--node-type", "pod") == {}
