"""The process provider's records, with `sleep` in place of the processes that a release started."""

import shutil
import subprocess

from support.ray_cluster import RayCluster
from upgrade.sample import Sample


def test_its_nodes_are_listed_kept_by_up_and_ended_by_down(tmp_path):
    sample = Sample("process", tmp_path)
    cluster = RayCluster(tmp_path, sample.read("cluster.yaml"))
    sample.restore("state", cluster.state_dir)
    processes = []
    for each in sample.read("processes.json"):
        program = tmp_path / each["name"]
        if not program.exists():
            program.symlink_to(shutil.which("sleep"))
        processes.append(
            subprocess.Popen([program, "infinity"], env=each["variables"], start_new_session=True)
        )

    head = sample.read("get-head-ip.json")
    assert head.items() <= cluster.json("get-head-ip").items()
    for worker, was in zip(
        cluster.workers(), sample.read("get-worker-ips.json")["workers"], strict=True
    ):
        assert was.items() <= worker.items()
    assert cluster.up("--dry-run")["head"]["id"] == head["id"]
    assert all(process.poll() is None for process in processes)

    cluster.run("down", "-y")
    assert all(process.wait(timeout=60) < 0 for process in processes)
    assert not list(cluster.state_dir.glob("nodes/*.json"))
