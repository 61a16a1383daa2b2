import json

from support.cluster import node_type
from support.fetch import fetch
from support.program import wait_for

WORKERS = 400


def test_a_large_status_is_live_in_memory_and_on_disk_after_a_stop(make_cluster):
    cluster = make_cluster({"max_workers": WORKERS}, cpu=node_type({"CPU": 1}, min_workers=WORKERS))
    address = cluster.status()["daemon"]["page_address"]

    def live():
        return json.loads(fetch(address, "/status.json")[1])

    wait_for("the workers", lambda: sum(n["state"] == "running" for n in live()["nodes"]) > WORKERS)
    cluster.run("sandbox submit", "--actors", WORKERS + 7)
    wait_for("the backlog", lambda: [entry["count"] for entry in live()["demand"]] == [7])
    cluster.run("stop-daemon")
    assert [entry["count"] for entry in cluster.status()["demand"]] == [7]
