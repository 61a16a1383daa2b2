"""`up` keeps a head that Ray launched, whatever launch hash Ray gave it."""

import base64
import hashlib
import json
import subprocess
from pathlib import Path

import pytest
from aws.moto_cloud import client, machines, states
from aws.provider import cluster_file
from aws.test_cluster import Datacentre
from support.cluster import Cluster
from support.hosts import GATEWAY, USER, Hosts
from support.paths import ray_bin
from support.ssh_cluster import install_stand_ins


def with_subnet_id():
    return {"SubnetId": client("ec2").describe_subnets()["Subnets"][0]["SubnetId"]}


def with_user_data_in_a_template():
    data = {"UserData": base64.b64encode(b"#!/bin/sh\ntrue\n").decode()}
    client("ec2").create_launch_template(LaunchTemplateName="boot", LaunchTemplateData=data)
    return {"LaunchTemplate": {"LaunchTemplateName": "boot"}}


def launch_with_ray(config):
    python = ray_bin() / "python"
    script = Path(__file__).with_name("ray_head.py")
    subprocess.run([python, script], input=json.dumps(config), text=True, check=True)


def rays_hash(name):
    [machine] = machines(name).values()
    return next(tag["Value"] for tag in machine["Tags"] if tag["Key"] == "ray-launch-config")


@pytest.mark.usefixtures("new_account")
@pytest.mark.parametrize(
    ("more_config", "old_ray"),
    [(with_subnet_id, False), (with_user_data_in_a_template, False), (dict, True)],
    ids=["subnet_id", "user_data", "sha1"],
)
def test_it_stays_until_the_file_is_edited(proxy, tmp_path, more_config, old_ray):
    config = cluster_file() | {
        "auth": {"ssh_user": USER},
        "setup_commands": [],
        "head_setup_commands": [],
        "head_start_ray_commands": ["ray start --head --port=6379"],
    }
    name, head_type = config["cluster_name"], config["available_node_types"]["head"]
    head_type["node_config"] |= more_config()
    environment = {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
    }
    with Hosts(environment=environment) as network:
        datacentre = Datacentre(proxy, network, name)
        launch_with_ray(config)
        [(head_id, host)] = datacentre.hosts.items()
        install_stand_ins(host)
        if old_ray:
            tag = {"Key": "ray-launch-config", "Value": hashlib.sha1(b"as in 2.39").hexdigest()}
            client("ec2").create_tags(Resources=[head_id], Tags=[tag])
        launched_as = rays_hash(name)

        cluster = Cluster(tmp_path, config)
        done = cluster.up()
        assert done["head"]["id"] == head_id
        assert any(step.startswith(f"keep the head {head_id}") for step in done["steps"])
        assert cluster.up()["steps"] == []
        assert states(name) == ["running"]
        assert rays_hash(name) == launched_as

        head_type["node_config"]["InstanceType"] = "m5.xlarge"
        cluster.save()
        assert cluster.up("--dry-run")["steps"][0].startswith(f"remove the head {head_id}")
