"""The live daemon, over gRPC, grows a sandbox cluster and shrinks it again."""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.cluster import node_type
from support.fetch import fetch
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config

ROUNDS = 15


def seconds_until(cluster, reached):
    start = time.monotonic()
    wait_for("the cluster", lambda: reached(cluster.counts()), timeout=900, interval=0.5)
    return time.monotonic() - start


def round_times(cluster, nodes):
    """In milliseconds, of rounds in which every node had joined."""
    times = []
    address = cluster.status()["daemon"]["page_address"]
    while len(times) < ROUNDS:
        status = json.loads(fetch(address, "/status.json")[1])
        joined = sum(node["state"] == "running" for node in status["nodes"])
        if joined > nodes and status["daemon"]["round_ms"] not in times:
            times.append(status["daemon"]["round_ms"])
        time.sleep(1)
    return times


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def main(nodes):
    config = sandbox_config(
        boot_seconds=2,
        idle_seconds=1,
        settings={"max_workers": nodes},
        worker=node_type({"CPU": 16, "memory": 2**36}, price_per_hour=0.77),
    )
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder), config) as cluster:
        pid = cluster.daemon_pid()
        # A tenth more than fits, so that every round has demand to plan.
        cluster.submit(actors=nodes * 16 * 11 // 10)
        up = seconds_until(cluster, lambda counts: counts["live_nodes"] > nodes)
        times = round_times(cluster, nodes)
        cluster.run("sandbox cancel")
        down = seconds_until(cluster, lambda counts: counts["workers"] == 0)
        launched = cluster.counts()["machines_launched"] - 1
        print(f"up to {nodes} nodes: {up:.0f} s, with {launched} launched")
        median = statistics.median(times)
        print(f"round at full size: median {median:.0f} ms, most {max(times):.0f} ms")
        print(f"down to none: {down:.0f} s")
        print(f"peak resident memory of the daemon: {peak_megabytes(pid):.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
