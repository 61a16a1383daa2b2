"""A cluster of a NodeProvider that cannot even list without what its bootstrap_config added."""

from support.cluster import cluster_config, node_type
from support.plugins import external
from support.program import wait_for
from upgrade.bridge_site import CLOUD, GCS_ADDRESS, BridgeSite


def record(sample):
    provider = external(
        "folder_nodes.Plain", folder=CLOUD, disable_node_updaters=True, gcs_address=GCS_ADDRESS
    )
    worker = node_type({"CPU": 1}, min_workers=2, price_per_hour=0.5)
    site = BridgeSite(sample.work_dir, cluster_config(provider, worker=worker))
    with site.gcs():
        site.start_raylet(site.up()["head"]["id"])
        wait_for("the workers", lambda: len(site.status()["nodes"]) == 3)
        for worker in site.workers():
            site.start_raylet(worker["id"])
        wait_for("the workers to join", lambda: len(site.joined_workers()) == 2)
        # A daemon that is stopped takes its last good config away.
        sample.save("state", site.state_dir)
        site.run("stop-daemon")
        sample.save("state", site.state_dir)
        sample.write("why.json", site.json("why"))
    sample.write("cluster.yaml", site.config)
    sample.save("machines", site.cloud)
