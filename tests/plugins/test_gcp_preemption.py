"""Machines that Google has preempted are deleted, and no other stopped machine is."""

import pytest
from support.google.cluster import GcpCluster
from support.google.project import ApiError, Call, Project
from support.google.server import GoogleServer
from support.program import autoscaler, wait_for
from upgrade.bridge_site import GCS_ADDRESS, BridgeSite

OPERATIONS = "compute.zoneOperations.list"
NOTICES = (
    "{one.id: one.interruption and one.interruption['reason'] for one in inventory.instances()}"
)


@pytest.fixture
def google(tmp_path):
    with GoogleServer(Project(), tmp_path) as server:
        yield server
    assert server.faults == []


@pytest.fixture
def project(google):
    return google.project


@pytest.fixture
def cluster(google, tmp_path):
    return GcpCluster(tmp_path, google)


def labels(kind, node_type, cluster_name):
    return {
        "ray-cluster-name": cluster_name,
        "ray-node-type": kind,
        "ray-user-node-type": "head" if kind == "head" else node_type,
    }


def add_vm(project, name, kind="worker", model="SPOT", cluster_name="test"):
    body = {
        "name": f"{name}-compute",
        "machineType": "e2-medium",
        "labels": labels(kind, "vm", cluster_name),
        "networkInterfaces": [{"accessConfigs": [{}]}],
        "scheduling": {"provisioningModel": model},
    }
    project.call("compute.instances.insert", *Call((), {}, body))
    return body["name"]


def add_pod(project, name, spot=True, cluster_name="test"):
    body = {
        "acceleratorType": "v4-16",
        "labels": labels("worker", "pod", cluster_name),
        "schedulingConfig": {"spot": spot},
    }
    project.call("tpu.projects.locations.nodes.create", *Call((), {"nodeId": f"{name}-tpu"}, body))
    return f"{name}-tpu"


def as_owner(project, verb, name):
    project.call(f"compute.instances.{verb}", *Call((name,), {}, {}))


def test_down_deletes_the_preempted_and_no_other_stopped_machine(project, cluster):
    for name in ("first", "second", "third"):
        project.preempt(add_vm(project, name))
    project.preempt(add_vm(project, "stopping"), status="STOPPING")
    project.preempt(add_vm(project, "head", kind="head"))
    project.preempt(add_pod(project, "pod"))
    project.pods[add_pod(project, "expired")]["state"] = "TERMINATED"

    kept = [
        parked := add_vm(project, "parked"),
        rescued := add_vm(project, "rescued"),
        standard := add_vm(project, "standard", model="STANDARD"),
        strangers := add_vm(project, "strangers", cluster_name="other"),
        strangers_pod := add_pod(project, "strangers", cluster_name="other"),
        parked_pod := add_pod(project, "parked"),
        maintained_pod := add_pod(project, "maintained", spot=False),
    ]
    for name in (rescued, strangers, strangers_pod):
        project.preempt(name)
    as_owner(project, "start", rescued)
    for name in (parked, rescued, standard):
        as_owner(project, "stop", name)
    project.pods[parked_pod]["state"] = "STOPPED"
    project.pods[maintained_pod]["state"] = "TERMINATED"

    done = cluster.run("down", "-y")
    assert "Terminated the head and 6 workers" in done.stdout
    assert [*project.vms, *project.pods] == kept
    assert [name for name in kept if name in done.stderr] == [parked, rescued]


def test_down_finds_a_preempted_pod_whose_type_has_left_the_file(project, cluster):
    del cluster.config["available_node_types"]["pod"]
    cluster.save()
    project.preempt(add_pod(project, "pod"))
    cluster.run("down", "-y")
    assert project.pods == {}


def test_cache_stopped_nodes_keeps_a_preempted_vm_but_no_preempted_pod(project, cluster):
    cluster.config["provider"]["cache_stopped_nodes"] = True
    cluster.save()
    project.preempt(vm := add_vm(project, "vm"))
    project.preempt(add_pod(project, "pod"))
    cluster.run("down", "-y")
    assert [*project.vms, *project.pods] == [vm]


def test_without_the_zones_operations_a_stopped_vm_is_named_and_kept(project, cluster):
    project.errors[OPERATIONS] = ApiError(403, "forbidden", "Required permission")
    project.preempt(stopped := add_vm(project, "stopped"))
    add_vm(project, "running")
    said = cluster.run("down", "-y").stderr
    assert list(project.vms) == [stopped]
    assert OPERATIONS in said
    assert stopped in said


def test_up_replaces_a_preempted_head_but_never_takes_it_for_the_live_one(project, cluster):
    project.preempt(old := add_vm(project, "a", kind="head"))
    steps = cluster.json("up", "--dry-run")["steps"]
    assert any(f"remove the head {old}" in step and "preempted" in step for step in steps)

    live = add_vm(project, "b", kind="head")
    address = project.vms[live]["networkInterfaces"][0]["accessConfigs"][0]["natIP"]
    assert cluster.run("get-head-ip").stdout.strip() == address
    with cluster.bridge() as bridge:
        assert bridge.value(NOTICES) == {live: None}
        bridge.run(f"inventory.terminate([{live!r}])")
        assert bridge.value(NOTICES) == {old: "Google has preempted it"}


def test_a_spot_vm_that_stops_gets_a_notice_but_is_deleted_only_if_preempted(project, cluster):
    taken, parked, ours = (add_vm(project, name) for name in ("taken", "parked", "ours"))
    standard = add_vm(project, "standard", model="STANDARD")
    with cluster.bridge() as bridge:
        assert list(bridge.value(NOTICES).values()) == [None] * 4
        assert project.calls[OPERATIONS] == 0
        bridge.run(f"inventory.terminate([{ours!r}])")
        project.preempt(taken, status="STOPPING")
        project.vms[parked]["status"] = project.vms[standard]["status"] = "STOPPING"
        assert bridge.value(NOTICES).keys() == {taken, parked}
        assert all(
            bridge.value("[one.interruption and one.hosts and 1 for one in inventory.instances()]")
        )
        bridge.run(f"inventory.terminate([{parked!r}])")

        for vm in project.vms.values():
            vm["status"] = "TERMINATED"
        assert bridge.value(NOTICES) == {taken: "Google has preempted it"}
        assert bridge.value("[(one.running, one.hosts) for one in inventory.instances()]") == [
            [False, []]
        ]
        bridge.run(f"inventory.terminate([{taken!r}, {parked!r}, {standard!r}])")
    assert list(project.vms) == [parked, standard]


def test_the_daemon_deletes_preempted_workers_old_and_new(project, cluster, tmp_path):
    cluster.config["provider"] |= {"gcs_address": GCS_ADDRESS, "disable_node_updaters": True}
    cluster.save()
    head = add_vm(project, "head", kind="head", model="STANDARD")
    worker = add_vm(project, "worker")
    project.preempt(add_vm(project, "old"))
    project.preempt(add_pod(project, "old"))

    def start_raylet(name, *flags):
        autoscaler("sandbox", "add-node", "--address", GCS_ADDRESS, "--instance-id", name, *flags)

    with BridgeSite(tmp_path / "site", cluster.config).gcs():
        start_raylet(head, "--type", "head", "--head")
        start_raylet(worker, "--type", "vm", '--resources={"CPU": 1}')
        with cluster.background("daemon"):
            wait_for("the old ones to go", lambda: [*project.vms, *project.pods] == [head, worker])
            project.preempt(worker)
            wait_for("the worker to go", lambda: list(project.vms) == [head])
