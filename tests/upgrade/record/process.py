"""Real Ray on the process provider: a head, a worker and a replica of two hosts."""

from pathlib import Path

from support.cluster import cluster_config, node_type, running_processes
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster


def marked_processes():
    """The GCS and the raylets, each with the variables that say whose it is."""
    found = []
    for pid, command in running_processes().items():
        name = Path(command.split()[0]).name
        if name in ("gcs_server", "raylet"):
            environment = Path(f"/proc/{pid}/environ").read_text().split("\0")
            marks = [
                each.split("=") for each in environment if each.startswith("AUTOSCALER_PROCESS")
            ]
            found.append({"name": name, "variables": dict(marks)})
    return found


def record(sample):
    config = cluster_config(
        PROCESS,
        single=node_type({"CPU": 1}, min_workers=1),
        pair=node_type({"CPU": 1}, min_workers=1, hosts_per_replica=2),
    )
    with RayCluster(sample.work_dir, config) as cluster:
        wait_for("the workers", lambda: len(cluster.joined_workers()) == 2)
        wait_for(
            "every `ray start`", lambda: len(list(cluster.state_dir.glob("nodes/*.ready"))) == 3
        )
        sample.write("cluster.yaml", config)
        sample.write("processes.json", marked_processes())
        for command in ("get-head-ip", "get-worker-ips"):
            sample.write(f"{command}.json", cluster.json(command))
        sample.save("state/nodes", cluster.state_dir / "nodes")
