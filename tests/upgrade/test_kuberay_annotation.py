"""A RayCluster as the sidecar of a release left it."""

import json
from contextlib import closing

from kuberay.api_server import ApiServer
from kuberay.cluster import SandboxCluster
from kuberay.nodes import SandboxNodes
from upgrade.sample import Sample


def launches(annotations):
    return json.loads(annotations["autoscaler/launches"])["launches"]


def test_the_sidecar_keeps_the_pods_and_the_record_of_their_launches(tmp_path):
    sample = Sample("kuberay", tmp_path)
    annotations, group = sample.read("annotations.json"), sample.read("group.json")
    with (
        closing(ApiServer(tmp_path)) as api,
        closing(SandboxCluster(api, "test", tmp_path, SandboxNodes(tmp_path / "gcs"))) as cluster,
    ):
        cluster.has_sidecar = False
        cluster.create(group, idleTimeoutSeconds=3600)
        cluster.edit({"op": "add", "path": "/metadata/annotations", "value": annotations})
        cluster.submit(actors=2)
        cluster.wait_until_running(2)
        pods = cluster.pods("cpu")

        cluster.start_sidecar(*cluster.pods("headgroup"))
        cluster.submit(actors=1)
        cluster.wait_until_running(3)
        cluster.wait_for_replicas(cpu=3)
        assert len(cluster.stand_in.created) == 3
        assert set(pods) < set(cluster.pods("cpu"))
        *earlier, _ = launches(cluster.get()["metadata"]["annotations"])
        for launch, was in zip(earlier, launches(annotations), strict=True):
            assert was.items() <= launch.items()
