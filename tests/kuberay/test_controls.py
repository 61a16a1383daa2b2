"""The operator's controls, as annotations and as commands in the sidecar."""

import json

from kuberay.manifests import group


def set_schedule(cluster, **limits):
    schedules = {"always": {"time_zone": "Europe/Berlin", "node_types": {"cpu": limits}}}
    annotations = {"autoscaler/schedules": json.dumps(schedules)}
    cluster.edit({"op": "add", "path": "/metadata/annotations", "value": annotations})


def test_spares_schedules_pause_and_drain(cluster):
    cluster.create(group("cpu", annotations={"spare-replicas": "1"}))
    cluster.wait_for_replicas(cpu=1)
    cluster.wait_until_joined("cpu")
    set_schedule(cluster, min_workers=11)
    cluster.wait_for_log("outside its minReplicas and maxReplicas")
    set_schedule(cluster, min_workers=2)
    cluster.wait_for_replicas(cpu=2)
    cluster.wait_until_joined("cpu")

    cluster.ask_sidecar("pause")
    first, second = cluster.pods("cpu")
    cluster.ask_sidecar("drain", first, "-y")
    cluster.wait_for_replicas(cpu=1)
    assert cluster.pods("cpu") == [second]
    cluster.ask_sidecar("resume")
    cluster.wait_for_replicas(cpu=2)
