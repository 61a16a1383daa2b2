"""TPU pods that outlive their node type, and projects in which the TPU API cannot be used."""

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
