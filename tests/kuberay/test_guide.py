"""The guide "Run on Kubernetes". The test does what the guide's `kubectl` commands would."""

import yaml
from support.manual import DOCS, Reader, steps_in

SIDECAR_STATE = "/tmp/ray/autoscaler"


def test_run_on_kubernetes(cluster, tmp_path):
    manifest, *commands = steps_in((DOCS / "guides/run-on-kubernetes.md").read_text())
    first_in_sidecar = next(i for i, step in enumerate(commands) if SIDECAR_STATE in step.line)
    laptop = Reader(tmp_path / "laptop")
    for step in (manifest, *commands[:first_in_sidecar]):
        laptop.take(step)

    ray_cluster = yaml.safe_load(manifest.text)
    ray_cluster["spec"]["headGroupSpec"]["rayStartParams"]["port"] = cluster.nodes.port
    cluster.api.call("POST", cluster.path.rpartition("/")[0], ray_cluster)
    cluster.stand_in.start()
    cluster.wait("the sidecar", lambda: cluster.sidecars)
    cluster.wait_until_joined("headgroup")

    state = str(cluster.folder / cluster.pods("headgroup")[0])
    sidecar = Reader(tmp_path / "sidecar", {"AUTOSCALER_STATE_DIR": state})
    for command in commands[first_in_sidecar:]:
        sidecar.take(command._replace(line=command.line.replace(SIDECAR_STATE, state)))
    assert sorted(pod.split("-")[1] for pod in cluster.stand_in.created) == ["large", "small"]
