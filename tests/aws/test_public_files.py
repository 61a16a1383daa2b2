"""Cluster files go through setup, a launch and a termination. Their commands never run."""

import csv
import re

import pytest
import yaml
from aws.moto_cloud import OLD_IMAGE, client, machines
from aws.provider import Provider
from support.paths import SHARED_DIR, SOURCE_DIR, shared

# moto launches it, but no longer describes it.
RETIRED_TYPE = "p2.xlarge"


def public_aws_files():
    """Without the reference data, one name, whose test fails and says what is missing."""
    sources = SHARED_DIR / "cluster-configs/SOURCES.tsv"
    if not sources.exists():
        return ["(absent)"]
    with open(sources) as table:
        rows = csv.DictReader(table, delimiter="\t")
        return [row["file"] for row in rows if (row["provider"], row["expect"]) == ("aws", "valid")]


def profile_arn(name):
    iam = client("iam")
    try:
        return iam.create_instance_profile(InstanceProfileName=name)["InstanceProfile"]["Arn"]
    except iam.exceptions.EntityAlreadyExistsException:
        return iam.get_instance_profile(InstanceProfileName=name)["InstanceProfile"]["Arn"]


def with_ids_of_moto(config):
    """The file, with the images, subnets, groups and profiles that it names replaced."""
    ec2 = client("ec2", config["provider"]["region"])
    zone = config["provider"].get("availability_zone", "").split(",")[0]
    subnet = next(s for s in ec2.describe_subnets()["Subnets"] if zone in s["AvailabilityZone"])
    group = ec2.describe_security_groups(GroupNames=["default"])["SecurityGroups"][0]
    replacements = {
        "SubnetId": subnet["SubnetId"],
        "SubnetIds": [subnet["SubnetId"]],
        "Groups": [group["GroupId"]],
        "SecurityGroupIds": [group["GroupId"]],
        "IamInstanceProfile": {"Arn": profile_arn("named-in-a-file")},
    }

    def replace(tree):
        if isinstance(tree, list):
            return [replace(item) for item in tree]
        if not isinstance(tree, dict):
            return tree
        replaced = {key: replacements.get(key) or replace(item) for key, item in tree.items()}
        if tree.get("ImageId", "latest_dlami") != "latest_dlami":
            replaced["ImageId"] = OLD_IMAGE
        return replaced

    return replace(config)


def assert_launches_and_terminates(path, tmp_path):
    config = with_ids_of_moto(yaml.safe_load(path.read_text()))
    config["cluster_name"] = re.sub(r"\W", "-", path.name)
    if "ssh_private_key" in config.get("auth", {}):
        (tmp_path / "key").write_text("never used")
        config["auth"]["ssh_private_key"] = str(tmp_path / "key")
    provider = Provider(config)
    provider.prepare()

    head_type = provider.config["head_node_type"]
    launched = []
    for node_type in provider.config["available_node_types"]:
        kind = "head" if node_type == head_type else "worker"
        launched += provider.launch_ids(1, kind=kind, node_type=node_type)
        if provider.node_config(node_type).get("InstanceType") != RETIRED_TYPE:
            assert provider.describe(node_type)["resources"]["CPU"] > 0
    held = machines(provider.name, config["provider"]["region"])
    assert [held[id_]["InstanceType"] for id_ in launched] == [
        provider.node_config(node_type).get("InstanceType", "m1.small")
        for node_type in provider.config["available_node_types"]
    ]
    assert len(provider.list()) == len(launched)
    provider.terminate(launched)
    assert provider.list() == []


@pytest.mark.parametrize("name", ["aws.yaml", "legacy.yaml"])
def test_example(name, tmp_path):
    assert_launches_and_terminates(SOURCE_DIR / "configs" / name, tmp_path)


@pytest.mark.reference
@pytest.mark.parametrize("name", public_aws_files())
def test_public_file(name, tmp_path):
    assert_launches_and_terminates(shared("cluster-configs") / name, tmp_path)
