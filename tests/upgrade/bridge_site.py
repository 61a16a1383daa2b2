"""A cluster on the Ray bridge whose cloud is a folder, with the sandbox's GCS in place of Ray's."""

import json
import subprocess
from contextlib import contextmanager

from support.cluster import Cluster
from support.paths import AUTOSCALER, ray_bin
from support.plugins import bridge_env
from support.program import autoscaler

# The bridge's memory holds a digest of the `provider` section, so neither of these may vary.
GCS_ADDRESS = "127.0.0.1:6379"
CLOUD = "cloud"


class BridgeSite(Cluster):
    def __init__(self, folder, config):
        super().__init__(folder, config, bridge_env(ray_bin()))
        self.cloud = folder / CLOUD / config["cluster_name"]
        self.cloud.mkdir(parents=True)

    def run(self, command, *args, **options):
        return super().run(command, *args, cwd=self.path.parent, **options)

    def daemon(self):
        return self.background("daemon", cwd=self.path.parent)

    @contextmanager
    def gcs(self):
        port = GCS_ADDRESS.rpartition(":")[2]
        command = [AUTOSCALER, "sandbox", "serve", self.path.parent / "gcs", "--port", port]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout.readline()
                yield
            finally:
                server.terminate()

    def machines(self):
        """Their tags, by id."""
        return {path.name: json.loads(path.read_text()) for path in self.cloud.iterdir()}

    def start_raylet(self, instance_id):
        tags = self.machines()[instance_id]
        flags = ["--instance-id", instance_id, "--type", tags["ray-user-node-type"]]
        flags += ["--head"] if tags["ray-node-type"] == "head" else ['--resources={"CPU": 1}']
        autoscaler("sandbox", "add-node", "--address", GCS_ADDRESS, *flags)
