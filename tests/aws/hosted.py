"""A cluster whose instances are test hosts with a stand-in for Ray."""

from contextlib import contextmanager

from aws.datacentre import Datacentre
from aws.provider import cluster_file
from support.hosts import GATEWAY, USER, Hosts
from support.ssh_cluster import install_stand_ins


def hosted_file(worker=None, **provider):
    return cluster_file(worker, **{"listing_lag_s": 0} | provider) | {
        "auth": {"ssh_user": USER},
        "setup_commands": [],
        "head_setup_commands": [],
        "head_start_ray_commands": ["ray start --head --port=6379"],
        "worker_start_ray_commands": ["ray start --address=$RAY_HEAD_IP:6379"],
    }


@contextmanager
def hosting(proxy, config):
    """Gives the cluster's hosts by instance id."""
    environment = {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with Hosts(environment=environment) as network:
        name = config["cluster_name"]
        yield Datacentre(proxy, network, name, install_stand_ins, sells_spot=True).hosts
