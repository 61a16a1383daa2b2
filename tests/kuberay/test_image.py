"""The sidecar's image, built from the Containerfile and run as the operator would have it run."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from kuberay.api_server import PORT
from kuberay.manifests import group
from support.paths import BUILD_DIR, SOURCE_DIR

PACKAGING = "scripts/packaging/kuberay"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip()


def make_base_image(buildah, root):
    """No registry is in reach, so the base has only the programs that the image needs of it."""
    for program in ("/bin/bash", "/bin/sh", "/bin/mv"):
        for file in (program, *re.findall(r"/\S+", run("ldd", program))):
            copy = root / file.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    container = run(*buildah, "from", "scratch")
    run(*buildah, "copy", container, root, "/")
    run(*buildah, "config", "--env", "PATH=/usr/local/bin:/bin", container)
    run(*buildah, "commit", container, "docker.io/library/debian:12-slim")


@pytest.fixture
def run_in_image(tmp_path):
    """Gives the command line that runs a command in a container of the image."""
    buildah = ["buildah", "--storage-driver=vfs", f"--root={tmp_path}/images"]
    buildah.append(f"--runroot={tmp_path}/containers")
    make_base_image(buildah, tmp_path / "base")
    context = tmp_path / "context"
    shutil.copytree(SOURCE_DIR / PACKAGING, context / PACKAGING)
    run(SOURCE_DIR / "scripts/package", BUILD_DIR, context / "build/dist")
    build = ["bud", "--isolation=chroot", "--pull-never", "--tag=sidecar"]
    run(*buildah, *build, f"--file={context / PACKAGING}/Containerfile", context)
    container = run(*buildah, "from", "--pull-never", "sidecar")
    yield lambda flags, *command: [
        *buildah,
        "run",
        "--isolation=chroot",
        *flags,
        container,
        "--",
        *command,
    ]
    shutil.rmtree(tmp_path / "images")


def test_the_operators_command_scales_a_cluster_from_the_image(run_in_image, cluster):
    cluster.has_sidecar = False
    cluster.create(group("cpu"))
    [head] = cluster.wait("the head", lambda: cluster.pods("headgroup"))
    shared = cluster.folder / "ray-logs"
    shared.mkdir()
    shared.chmod(0o777)
    flags = [
        f"--volume={shared}:/tmp/ray",
        f"--volume={cluster.folder}/account:/var/run/secrets/kubernetes.io/serviceaccount:ro",
        "--env=KUBERNETES_SERVICE_HOST=127.0.0.1",
        f"--env=KUBERNETES_SERVICE_PORT_HTTPS={PORT}",
        "--env=KUBERAY_CRD_VER=v1",
        f"--env=RAY_HEAD_POD_NAME={head}",
    ]
    names = f"--cluster-name {cluster.name} --cluster-namespace {cluster.namespace}"
    command = run_in_image(flags, "/bin/bash", "-c", "--", f"ray kuberay-autoscaler {names}")
    cluster.sidecars[head] = cluster.spawn(command, os.environ)
    job = cluster.submit(actors=2)
    cluster.wait_until_running(2)
    cluster.cancel(job)
    cluster.wait_for_replicas(cpu=0)

    config = f"/tmp/ray/autoscaler/{cluster.name}/cluster.yaml"
    status = json.loads(run(*run_in_image(flags, "autoscaler", "status", config, "--json")))
    assert head in [node["instance_id"] for node in status["nodes"]]
    assert (shared / "autoscaler").stat().st_uid == 1000
    # As the kubelet does, signal the container's own process, and not buildah.
    sidecar = cluster.sidecars.pop(head)
    os.kill(status["daemon"]["pid"], signal.SIGTERM)
    assert sidecar.wait(timeout=120) == 0
