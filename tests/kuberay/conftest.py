import itertools

import pytest
from kuberay.api_server import OWN_CRD, ApiServer
from kuberay.cluster import SandboxCluster
from kuberay.nodes import SandboxNodes
from support.paths import shared

NAMESPACES = (f"test-{number}" for number in itertools.count())


@pytest.fixture(scope="session")
def api(request, tmp_path_factory):
    """With our own CRD, or with KubeRay's for a test that gives it the parameter "kuberays"."""
    kuberays = getattr(request, "param", "own") == "kuberays"
    crd = shared("kuberay") / "ray.io_rayclusters.yaml" if kuberays else OWN_CRD
    server = ApiServer(tmp_path_factory.mktemp("api"), crd)
    yield server
    server.close()


@pytest.fixture
def cluster(api, tmp_path):
    """On simulated nodes. The test creates the RayCluster."""
    made = SandboxCluster(api, next(NAMESPACES), tmp_path, SandboxNodes(tmp_path / "sandbox"))
    yield made
    made.close()
