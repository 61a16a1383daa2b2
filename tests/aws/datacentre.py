"""Test hosts behind moto's instances."""

import subprocess
import threading
from pathlib import Path

from aws.moto_cloud import machines, refusal


class Datacentre:
    """Boots and halts hosts as instances come and go."""

    def __init__(self, proxy, network, cluster_name, install=lambda host: None, sells_spot=False):
        self.hosts = {}
        self._network = network
        self._cluster_name = cluster_name
        self._install = install
        self._sells_spot = sells_spot
        self._lock = threading.Lock()
        proxy.rules |= {"RunInstances": self._run, "TerminateInstances": self._terminate}

    def _run(self, call):
        if "InstanceMarketOptions.MarketType" in call.parameters and not self._sells_spot:
            return refusal("InsufficientInstanceCapacity", 500)
        key = Path.home() / f".ssh/{call.parameters['KeyName']}.pem"
        public_key = subprocess.check_output(["ssh-keygen", "-y", "-f", key], text=True)
        with self._lock:
            reply = call.forward()
            for id_, machine in machines(self._cluster_name).items():
                if id_ not in self.hosts:
                    addresses = machine["PrivateIpAddress"], machine["PublicIpAddress"]
                    self.hosts[id_] = self._network.start(*addresses)
                    self.hosts[id_].authorize(public_key)
                    self._install(self.hosts[id_])
        return reply

    def _terminate(self, call):
        with self._lock:
            for id_, host in self.hosts.items():
                if id_ in call.parameters.values() and host.is_on:
                    host.power_off()
        return call.forward()
