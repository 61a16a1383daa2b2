"""A cluster on EC2 whose daemon is killed while it waits for the reply to RunInstances.

Each worker type is there for one thing that a takeover must keep:

steady    two idle workers, at a price that only the price cache has
retiring  a busy worker that is being drained, because its maximum was lowered
ssd       no worker any more, but a resource that only a live node showed, and most of the spend
spot      sold out, and so in backoff
late      the launch in flight, in the second subnet because the first is sold out
"""

import json
import threading

from aws.moto_cloud import OLD_IMAGE, REGION, refusal, start_moto
from support.cluster import cluster_config, node_type
from support.program import wait_for
from upgrade.ec2_account import (
    DAEMONS_KEY,
    PROFILE,
    SECURITY_GROUP,
    SUBNETS,
    Ec2Account,
    aws_variables,
)
from upgrade.ssh_site import AUTH, SETUP_MARK, SshSite

LIST_PRICES = {"m5.large": "0.096", "c5.large": "0.085", "r5.large": "0.126"}


def ec2_type(instance_type, more_config=None, resources=None, **keys):
    node_config = {
        "InstanceType": instance_type,
        "ImageId": OLD_IMAGE,
        "KeyName": "upgrade",
        "SubnetIds": SUBNETS,
        "SecurityGroupIds": [SECURITY_GROUP],
    }
    return node_type(resources or {}, node_config=node_config | (more_config or {}), **keys)


def cluster_file():
    provider = {"type": "aws", "region": REGION, "cache_stopped_nodes": False}
    settings = {
        "auth": AUTH,
        "idle_timeout_minutes": 600,
        "setup_commands": [f"touch {SETUP_MARK}"],
        "head_setup_commands": [],
        "head_start_ray_commands": ["ray stop", "ray start --head --port=6379"],
        "worker_start_ray_commands": ["ray stop", "ray start --address=$RAY_HEAD_IP:6379"],
    }
    return cluster_config(
        provider | {"use_internal_ips": True, "listing_lag_s": 2},
        settings=settings,
        head=ec2_type("m5.large", {"IamInstanceProfile": {"Name": PROFILE}}, {"CPU": 0}),
        steady=ec2_type("m5.large", min_workers=2, max_workers=2),
        retiring=ec2_type("c5.large", resources={"licence": 1}, min_workers=1),
        ssd=ec2_type("i3.large", min_workers=1, idle_timeout_s=1, price_per_hour=3600),
        spot=ec2_type("m5.4xlarge", {"InstanceMarketOptions": {"MarketType": "spot"}}),
        late=ec2_type("r5.large", max_workers=1),
    )


def list_price(call):
    wanted = {each["Field"]: each["Value"] for each in call.parameters["Filters"]}
    rate = {"pricePerUnit": {"USD": LIST_PRICES[wanted["instanceType"]]}}
    product = {"terms": {"OnDemand": {"offer": {"priceDimensions": {"rate": rate}}}}}
    return 200, json.dumps({"PriceList": [json.dumps(product)]})


def spot_price(call):
    status, history = call.forward()
    return status, history.replace("0.00001", "0.25")


class Datacentre:
    """Boots a host for each new instance, and goes silent once the daemon launches `late`."""

    def __init__(self, account, site):
        self.unanswered = None
        self._has_gone_silent = False
        self._account = account
        self._site = site
        self._lock = threading.Lock()

    def run_instances(self, call):
        parameters = self._account.parameters_of(call)
        is_late = "late" in parameters.values()
        if "spot" in parameters.values() or (is_late and parameters["SubnetId"] == SUBNETS[0]):
            return refusal("InsufficientInstanceCapacity", 500, "We have none")
        self._has_gone_silent |= is_late
        with self._lock:
            reply = call.forward()
            for instance in self._account.instances("test").values():
                if instance["ip"] not in self._site.hosts:
                    has_ssd = instance["type"] == "i3.large"
                    self._site.boot(
                        instance["ip"], HOST_RESOURCES='{"ssd": 1}' if has_ssd else "{}"
                    )
        if is_late:
            self.unanswered = {
                "parameters": parameters,
                "reply": self._account.in_samples_terms(reply[1]),
            }
            threading.Event().wait()
        return reply

    def describe_instances(self, call):
        reply = call.forward()
        if self._has_gone_silent and DAEMONS_KEY in call.request.headers["Authorization"]:
            threading.Event().wait()
        return reply


def record(sample):
    moto = start_moto(sample.work_dir)
    try:
        account = Ec2Account()
        with account.serving() as network:
            run(
                sample,
                account,
                SshSite(sample.work_dir, cluster_file(), network, aws_variables("user")),
            )
    finally:
        moto.kill()


def run(sample, account, site):
    datacentre = Datacentre(account, site)
    account.rules = {
        "RunInstances": datacentre.run_instances,
        "GetProducts": list_price,
        "DescribeSpotPriceHistory": spot_price,
        "DescribeInstances": datacentre.describe_instances,
    }
    types = site.config["available_node_types"]

    def edit(**limits):
        for name, keys in limits.items():
            types[name].update(keys)
        site.save()
        site.up()

    def shown(name):
        return next(each for each in site.status()["node_types"] if each["name"] == name)

    site.up()
    site.wait_for_workers(4)
    site.start_actor({"licence": 1})
    edit(ssd={"min_workers": 0})
    wait_for("the daemon to forget `ssd`", lambda: len(site.status()["nodes"]) == 4)
    del site.config["provider"]["listing_lag_s"]
    edit(retiring={"min_workers": 0, "max_workers": 0}, spot={"min_workers": 1})
    wait_for(
        "the drain and the backoff",
        lambda: shown("retiring")["draining"] and shown("spot")["back_off"],
    )
    edit(late={"min_workers": 1})
    status = site.head_state_dir / "status.json"
    wait_for("the launch", lambda: datacentre.unanswered and '"requested":1' in status.read_text())
    site.save_as(sample)
    sample.write("instances.json", account.instances("test"))
    sample.write("unanswered-call.json", datacentre.unanswered)
