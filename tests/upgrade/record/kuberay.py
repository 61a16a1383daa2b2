"""The annotations and the size of a RayCluster that its sidecar has scaled up twice."""

from kuberay.api_server import ApiServer
from kuberay.cluster import SandboxCluster
from kuberay.manifests import group
from kuberay.nodes import SandboxNodes


def record(sample):
    api = ApiServer(sample.work_dir)
    cluster = SandboxCluster(api, "test", sample.work_dir, SandboxNodes(sample.work_dir / "gcs"))
    try:
        cluster.create(group("cpu"))
        cluster.wait("the head", lambda: cluster.sidecars)
        for running in (1, 2):
            cluster.submit(actors=1)
            cluster.wait_until_running(running)
        sample.write("annotations.json", cluster.get()["metadata"]["annotations"])
        sample.write("group.json", cluster.group("cpu"))
    finally:
        cluster.close()
        api.close()
