"""The scenarios of KubeRay's own autoscaler tests, on simulated nodes."""

import json
import re

import pytest
from kuberay.manifests import group, label_ref, template, tpu_group
from support.fetch import fetch

NEVER = 3600


def test_a_custom_resource_or_a_label_selects_its_group(cluster):
    cluster.create(
        group("plain"), group("custom", custom={"Widget": 1}), group("west", labels={"zone": "w"})
    )
    cluster.submit(actors=1, resources={"Widget": 1})
    cluster.submit(actors=1, resources={"CPU": 1}, label_selector={"zone": "w"})
    cluster.wait_until_running(2)
    cluster.wait_for_replicas(plain=0, custom=1, west=1)


def test_resources_and_labels_are_those_that_the_operator_gives(cluster):
    zone = "topology.kubernetes.io/zone"
    cluster.create(
        group("mig", template=template({"cpu": "1", "nvidia.com/mig-1g.5gb": "2"})),
        group("neuron", template=template({"cpu": "1", "aws.amazon.com/neuroncore": "2"})),
        group("lower", resources={"cpu": "6"}),
        group("west", selector={zone: "w"}, labelRefs=[label_ref(zone, name="zone")]),
    )
    cluster.submit(actors=1, resources={"GPU": 2})
    cluster.submit(actors=1, resources={"neuron_cores": 2})
    cluster.submit(actors=1, resources={"CPU": 6})
    cluster.submit(actors=1, resources={"CPU": 1}, label_selector={"zone": "w"})
    cluster.wait_until_running(4)
    cluster.wait_for_replicas(mig=1, neuron=1, lower=1, west=1)


def test_a_gpu_group_takes_cpu_work_when_there_is_no_other(cluster):
    cluster.create(group("gpu", gpus=1))
    job = cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.cancel(job)
    cluster.wait_for_replicas(gpu=0)
    cluster.wait(
        "a cleared list", lambda: not cluster.group("gpu")["scaleStrategy"]["workersToDelete"]
    )


def test_tpu_slices_come_and_go_whole(cluster):
    cluster.create(tpu_group("single", "2x2x1", 1), tpu_group("multi", "2x2x4", 4))
    single = cluster.submit(actors=1, resources={"TPU-v4-8-head": 1})
    first, second = (cluster.submit(actors=1, resources={"TPU-v4-32-head": 1}) for _ in range(2))
    cluster.wait_until_running(3)
    cluster.wait_for_replicas(single=1, multi=2)
    # The slice that stays has three idle hosts.
    cluster.cancel(single)
    cluster.cancel(first)
    cluster.wait_for_replicas(single=0, multi=1)
    assert cluster.work()["interrupted"] == 0
    cluster.cancel(second)
    cluster.wait_for_replicas(multi=0)


@pytest.mark.reference
@pytest.mark.parametrize("api", ["kuberays"], indirect=True)
def test_kuberays_crd_takes_our_patches(cluster):
    cluster.create(tpu_group("slice", "2x2x4", 4))
    job = cluster.submit(actors=1, resources={"TPU-v4-32-head": 1})
    cluster.wait_until_running(1)
    cluster.cancel(job)
    cluster.wait_for_replicas(slice=0)
    cluster.wait(
        "a cleared list", lambda: not cluster.group("slice")["scaleStrategy"]["workersToDelete"]
    )


def test_priority_comes_before_price(cluster):
    cluster.create(
        group("dear", annotations={"price-per-hour": "3"}),
        group("cheap", annotations={"price-per-hour": "1"}),
        group("reserved", annotations={"price-per-hour": "5"}, priority=1, maxReplicas=1),
    )
    cluster.submit(actors=3)
    cluster.wait_until_running(3)
    cluster.wait_for_replicas(dear=0, cheap=2, reserved=1)


def test_min_replicas_raised_by_hand(cluster):
    cluster.create(group("cpu"))
    job = cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.edit_group(0, minReplicas=2)
    cluster.wait("the minimum", lambda: len(cluster.pods("cpu")) == 2)
    more = cluster.submit(actors=2)
    cluster.wait_until_running(3)
    cluster.wait_for_replicas(cpu=3)
    cluster.cancel(job)
    cluster.cancel(more)
    cluster.wait_for_replicas(cpu=2)


def test_a_request_is_made_in_the_sidecar(cluster):
    cluster.create(group("cpu"))
    cluster.wait("the sidecar", lambda: cluster.pods("headgroup") and cluster.status())
    cluster.ask_sidecar("request", "--cpus=2", "--for=1h")
    cluster.wait_for_replicas(cpu=2)
    cluster.ask_sidecar("request", "--clear")
    cluster.wait_for_replicas(cpu=0)


def check_that_the_sidecar_shows_a_full_group(cluster):
    cluster.wait_until_joined("cpu")
    cluster.wait("the reason", lambda: "type's limit" in cluster.ask_sidecar("why").stdout)
    assert "at least $3.00 an hour (1 node unpriced)" in cluster.ask_sidecar("status").stdout
    cost = json.loads(cluster.ask_sidecar("cost", "--json").stdout)
    assert cost["by_type"][0]["node_type"] == "cpu"
    assert cost["total"] == pytest.approx(1.5 * cost["by_type"][0]["hours"]["total"], abs=1e-5)

    # Prometheus reaches it by the Pod's address.
    assert cluster.status()["daemon"]["metrics_address"] == "0.0.0.0:44217"
    code, metrics = fetch("127.0.0.1:44217", "/metrics")
    assert code == 200
    assert re.search(r'^autoscaler_active_nodes\{NodeType="cpu".* 2$', metrics, re.MULTILINE)
    assert re.search(r"^autoscaler_price_per_hour_dollars.* 3$", metrics, re.MULTILINE)


def test_max_replicas_raised_and_lowered(cluster):
    price = {"price-per-hour": "1.5"}
    cluster.create(group("cpu", maxReplicas=2, idleTimeoutSeconds=NEVER, annotations=price))
    job = cluster.submit(actors=5)
    cluster.wait_until_running(2)
    check_that_the_sidecar_shows_a_full_group(cluster)
    cluster.edit_group(0, maxReplicas=4)
    cluster.wait_until_running(4)
    cluster.cancel(job)
    cluster.edit_group(0, maxReplicas=1)
    cluster.wait_for_replicas(cpu=1)
    assert len(cluster.stand_in.created) == 4


def test_replicas_that_disagree_with_the_pods(cluster):
    cluster.create(group("cpu"))
    first, *_ = (cluster.submit(actors=1) for _ in range(3))
    cluster.wait_until_running(3)
    # As applying the original manifest again does.
    cluster.edit_group(0, replicas=0)
    cluster.submit(actors=1)
    cluster.wait_until_running(4)
    cluster.edit_group(0, replicas=0)
    cluster.cancel(first)
    cluster.wait_for_replicas(cpu=3)
    cluster.edit_group(0, replicas=6)
    cluster.wait_for_replicas(cpu=3)
    assert cluster.work()["interrupted"] == 0


def test_each_group_has_its_own_idle_timeout(cluster):
    cluster.create(
        group("brief", replicas=1, idleTimeoutSeconds=2),
        group("patient", replicas=1),
        idleTimeoutSeconds=NEVER,
    )
    cluster.wait_for_replicas(brief=0, patient=1)
    cluster.edit_group(1, idleTimeoutSeconds=1)
    cluster.wait_for_replicas(patient=0)


def test_an_idle_worker_is_kept_for_a_pending_group(cluster):
    cluster.stand_in.held_groups = {"slow", "witness"}
    cluster.submit(groups=1, bundles=[{"Quick": 1}, {"Slow": 1}])
    cluster.create(
        group("quick", custom={"Quick": 1}), group("slow", custom={"Slow": 1}), group("witness")
    )
    cluster.wait_for_replicas(quick=1, slow=1)
    kept = cluster.pods("quick")
    # The witness is idle for less long, and is removed.
    cluster.stand_in.held_groups = {"slow"}
    cluster.edit_group(2, replicas=1)
    cluster.wait_for_replicas(witness=0)
    cluster.stand_in.held_groups = set()
    cluster.wait_until_running(1)
    assert cluster.pods("quick") == kept


def test_a_group_added_live_scales(cluster):
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    cluster.submit(actors=1, resources={"GPU": 1})
    cluster.wait_until_running(1)
    # In front, so that the other group's position changes too.
    cluster.edit({"op": "add", "path": "/spec/workerGroupSpecs/0", "value": group("gpu", gpus=1)})
    cluster.wait_until_running(2)
    cluster.wait_for_replicas(gpu=1, cpu=1)


@pytest.mark.parametrize(
    ("strategy", "pods"), [("STRICT_PACK", 1), ("PACK", 1), ("SPREAD", 1), ("STRICT_SPREAD", 2)]
)
def test_a_placement_group_forms_and_outlives_a_deleted_pod(cluster, strategy, pods):
    cluster.create(group("cpu", cpus=2))
    cluster.submit(groups=1, bundles=[{"CPU": 1}, {"CPU": 1}], strategy=strategy)
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(cpu=pods)
    victim = cluster.pods("cpu")[0]
    cluster.delete_pod(victim)
    cluster.wait("the raylet's death", lambda: victim in cluster.nodes.ended())
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(cpu=pods)


def test_conservative_mode_starts_with_at_most_five(cluster):
    cluster.submit(actors=10)
    cluster.create(group("cpu"), upscalingMode="Conservative")
    cluster.wait_until_running(10)
    cluster.wait_for_replicas(cpu=10)
    steps = [int(count) for count in re.findall(r"Launching (\d+) cpu", cluster.log())]
    assert steps[0] <= 5
    assert sum(steps) == 10


def test_a_pod_is_known_as_the_one_that_was_ordered(cluster):
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.wait_until_joined("cpu")
    cluster.wait("the order to go", lambda: len(cluster.status()["nodes"]) == 2)
    assert "Adopted" not in cluster.log()
