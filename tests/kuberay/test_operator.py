"""The operator's and the kubelet's less obvious ways, and other controllers' gates."""

import signal

import pytest
from kuberay.api_server import MERGE_PATCH
from kuberay.manifests import group, tpu_group
from kuberay.pods import name_of, ray_container_status, timestamp

GATE = [{"type": "kueue.k8s.io/quota-exceeded"}]


def restarting(worker_group):
    worker_group["template"]["spec"]["restartPolicy"] = "Always"
    return worker_group


def test_a_service_that_overwrites_the_spec_loses_no_pod_and_no_work(cluster):
    cluster.create(group("cpu"))
    first, *_ = (cluster.submit(actors=1) for _ in range(3))
    cluster.wait_until_running(3)
    pods = cluster.pods("cpu")
    grown = cluster.manifest(group("cpu"), group("new", custom={"New": 1}))
    cluster.stand_in.operator.update_for_service(grown)
    assert cluster.group("cpu")["replicas"] == 0
    assert "autoscaler/launches" not in cluster.get()["metadata"]["annotations"]

    cluster.submit(actors=1)
    cluster.wait_until_running(4)
    cluster.wait_for_replicas(cpu=4)
    assert set(pods) < set(cluster.pods("cpu"))
    cluster.submit(actors=1, resources={"New": 1})
    cluster.cancel(first)
    cluster.wait_for_replicas(cpu=3, new=1)
    assert len(cluster.stand_in.created) == 5
    assert cluster.work()["interrupted"] == 0


def test_a_launch_that_a_service_overwrites_is_made_again(cluster):
    cluster.create(group("cpu"))
    cluster.wait("the sidecar", lambda: cluster.sidecars)
    with cluster.stand_in.turn:
        cluster.submit(actors=2)
        cluster.wait("the launch", lambda: cluster.group("cpu")["replicas"] == 2)
        cluster.stand_in.operator.update_for_service(cluster.manifest(group("cpu")))
    cluster.wait_until_running(2)
    cluster.wait_for_replicas(cpu=2)
    assert len(cluster.stand_in.created) == 2


def test_a_removal_that_a_service_overwrites_is_made_again(cluster):
    cluster.create(group("cpu"))
    first, _ = (cluster.submit(actors=1) for _ in range(2))
    cluster.wait_until_running(2)
    cluster.wait_until_joined("cpu")

    def doomed():
        return cluster.group("cpu").get("scaleStrategy", {}).get("workersToDelete")

    # With the kubelet held too, nothing but the list would ever remove the drained Pod.
    with cluster.stand_in.turn:
        cluster.cancel(first)
        idle = cluster.wait("the removal", doomed)
        cluster.stand_in.operator.update_for_service(cluster.manifest(group("cpu", replicas=2)))
        assert cluster.wait("the removal again", doomed) == idle
    cluster.wait_for_replicas(cpu=1)
    assert len(cluster.stand_in.created) == 2
    assert cluster.work()["interrupted"] == 0


def test_an_operator_with_a_slow_cache_makes_no_pod_too_many(cluster):
    cluster.stand_in.operator.cache_lag = 8
    cluster.create(group("cpu"))
    first = cluster.submit(actors=2)
    cluster.wait("the first Pods", lambda: cluster.pods("cpu"))
    cluster.submit(actors=1)
    cluster.wait_until_running(3)
    cluster.cancel(first)
    cluster.wait_for_replicas(cpu=1)
    assert len(cluster.stand_in.created) == 3


@pytest.mark.parametrize("phase", ["Succeeded", "Running"])
def test_a_pod_whose_ray_has_ended_is_replaced_once(cluster, phase):
    cluster.stand_in.last_phase = phase
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.wait_until_joined("cpu")
    [first] = cluster.pods("cpu")
    cluster.nodes.stop(first)
    cluster.wait("the Pod's end", lambda: first not in cluster.pods("cpu"))
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(cpu=1)


def start_one_restarting_pod(cluster):
    cluster.create(restarting(group("cpu")))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.wait_until_joined("cpu")
    return cluster.pods("cpu")[0]


def test_a_pod_whose_ray_restarts_in_place_at_once_is_kept(cluster):
    name = start_one_restarting_pod(cluster)
    # Paused, so that the restart is quick in the sidecar's eyes, however slow this machine is.
    [sidecar] = cluster.sidecars.values()
    sidecar.send_signal(signal.SIGSTOP)
    try:
        cluster.nodes.stop(name)
        cluster.wait("the restart", lambda: name not in cluster.nodes.ended())
    finally:
        sidecar.send_signal(signal.SIGCONT)
    cluster.submit(actors=1)
    cluster.wait_until_running(2)
    cluster.wait_for_replicas(cpu=2)
    [pod] = (pod for pod in cluster.all_pods() if name_of(pod) == name)
    assert ray_container_status(pod)["restartCount"] == 1
    assert len(cluster.stand_in.created) == 2


def test_a_pod_whose_ray_is_slow_to_restart_is_replaced(cluster):
    name = start_one_restarting_pod(cluster)
    cluster.stand_in.held_groups = {"cpu"}
    cluster.nodes.stop(name)
    cluster.wait("the Pod's end", lambda: name not in cluster.pods("cpu"))
    cluster.stand_in.held_groups = set()
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(cpu=1)


def test_demand_moves_on_from_a_container_that_keeps_restarting(cluster):
    cluster.stand_in.broken_groups = {"broken"}
    cluster.create(restarting(group("broken", priority=1)), group("other"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(broken=0, other=1)
    assert "times before it was ready" in cluster.log()


def test_a_stuck_slice_stalls_only_later_groups_and_a_stale_refusal_none(cluster):
    cluster.create(
        group("early", custom={"Early": 1}),
        tpu_group("slice", "2x2x2", 2),
        group("late", custom={"Late": 1}),
    )
    job = cluster.submit(actors=1, resources={"TPU-v4-16-head": 1})
    cluster.wait_until_running(1)
    stuck = f"{cluster.pods_path}/{cluster.pods('slice')[0]}"
    cluster.api.call("PATCH", stuck, {"metadata": {"finalizers": ["a.test/b"]}}, MERGE_PATCH)
    cluster.cancel(job)
    cluster.wait_for_replicas(slice=0)
    failure = {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreateWorkerPod"}
    stale = [{**failure, "message": "exceeded quota", "lastTransitionTime": timestamp()}]
    with cluster.stand_in.turn:
        status = {"status": {"conditions": stale}}
        cluster.api.call("PATCH", f"{cluster.path}/status", status, MERGE_PATCH)

    cluster.submit(actors=1, resources={"Early": 1})
    cluster.wait_until_running(1)
    assert "Giving up" not in cluster.log()
    cluster.submit(actors=1, resources={"Late": 1})
    cluster.wait("the launch", lambda: cluster.group("late")["replicas"] == 1)
    cluster.wait_for_passes(3)
    assert cluster.pods("late") == []
    assert cluster.get()["status"]["conditions"] == stale

    cluster.api.call("PATCH", stuck, {"metadata": {"finalizers": None}}, MERGE_PATCH)
    cluster.wait_until_running(2)
    cluster.wait_for_replicas(early=1, slice=0, late=1)


def test_a_gate_moves_demand_on_and_outlasts_our_patches(cluster):
    cluster.create(group("reserved", priority=1), group("other"))
    first = cluster.submit(actors=1)
    cluster.wait_until_running(1)
    [running] = cluster.pods("reserved")
    cluster.stand_in.operator.queued_groups = {"reserved"}
    cluster.submit(actors=2)
    cluster.wait_for_replicas(reserved=3)

    cluster.edit_group(0, scaleStrategy={"scaleGate": GATE})
    cluster.wait_until_running(3)
    cluster.wait_for_replicas(reserved=1, other=2)
    assert cluster.pods("reserved") == [running]
    assert "scaleGate is set: kueue.k8s.io/quota-exceeded" in cluster.log()
    cluster.cancel(first)
    cluster.wait_for_replicas(reserved=0)
    assert cluster.group("reserved")["scaleStrategy"]["scaleGate"] == GATE


def test_a_gated_group_gets_no_pod(cluster):
    cluster.create(group("gated", priority=1, scaleStrategy={"scaleGate": GATE}), group("other"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    assert cluster.stand_in.created == cluster.pods("other")
