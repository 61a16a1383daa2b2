"""A `gcp` cluster file for the stand-in, with the worker types `vm` and `pod`."""

from contextlib import contextmanager

from support.cluster import Cluster, cluster_config, node_type
from support.google.project import PROJECT, REGION, ZONE
from support.google.server import TOKEN
from support.interpreter import Interpreter
from support.paths import SOURCE_DIR, env_bin
from support.plugins import bridge_env


class GcpCluster(Cluster):
    """The keywords are top-level keys of the cluster file."""

    def __init__(self, folder, google, **settings):
        provider = {
            "type": "gcp",
            "project_id": PROJECT,
            "region": REGION,
            "availability_zone": ZONE,
            "gcp_credentials": {"type": "credentials_token", "credentials": TOKEN},
            "listing_lag_s": 0,
        }
        pod = {"acceleratorType": "v4-16", "runtimeVersion": "tpu-ubuntu2204-base"}
        config = cluster_config(
            provider,
            settings={"auth": {"ssh_user": "root"}, **settings},
            head=node_type({"CPU": 0}, node_config={"machineType": "e2-medium"}),
            vm=node_type({"CPU": 1, "vm": 1}, node_config={"machineType": "n2-standard-2"}),
            pod=node_type({"CPU": 1}, node_config=pod),
        )
        # In a shared home, Ray would take the SSH key of another test's project for this one's.
        env = bridge_env(HTTPLIB2_CA_CERTS=google.certificate, HOME=folder)
        super().__init__(folder, config, env)

    @contextmanager
    def bridge(self):
        """An Interpreter with the bridge's `adapter`, `inventory` and `launcher` for this file."""
        folder = self.path.parent
        paths = [self.env["PYTHONPATH"], str(SOURCE_DIR / "providers" / "ray_bridge")]
        bridge = Interpreter(env_bin("ray-clouds") / "python", self.env, folder / "bridge.log")
        try:
            bridge.run(f"""
                import pathlib, sys
                sys.path[:0] = {paths!r}
                from autoscaler_ray_bridge.adapter import NodeType
                from autoscaler_ray_bridge.inventory import Inventory
                from autoscaler_ray_bridge.launcher import Launcher, Request
                from autoscaler_ray_bridge.loading import load_adapter
                adapter = load_adapter({self.config!r}, pathlib.Path())
                inventory = Inventory(adapter)
                launcher = Launcher(adapter, inventory, pathlib.Path("marks"), lag=0)
            """)
            yield bridge
        finally:
            bridge.close()
