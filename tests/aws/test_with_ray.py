"""Our provider and Ray's own take each other's setup and instances for their own."""

import json
import subprocess
from pathlib import Path

from aws.moto_cloud import NEW_IMAGE, client
from aws.provider import Provider, cluster_file
from support.paths import ray_bin


def ask_ray(config, answer):
    python = ray_bin() / "python"
    subprocess.run(
        [python, Path(__file__).with_name("ray_provider.py"), answer],
        input=json.dumps({"config": config}),
        text=True,
        check=True,
    )
    return json.loads(answer.read_text())


def test_both_providers_agree(tmp_path):
    ec2 = client("ec2")
    subnet = ec2.describe_subnets()["Subnets"][0]
    group = ec2.create_security_group(GroupName="own", Description="own", VpcId=subnet["VpcId"])
    template = {
        "InstanceType": "c5.xlarge",
        "ImageId": NEW_IMAGE,
        "EbsOptimized": True,
        "BlockDeviceMappings": [{"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 50}}],
        "TagSpecifications": [{"ResourceType": "instance", "Tags": [{"Key": "n", "Value": "7"}]}],
    }
    ec2.create_launch_template(LaunchTemplateName="shared", LaunchTemplateData=template)
    interface = {"DeviceIndex": 0, "SubnetId": subnet["SubnetId"], "Groups": [group["GroupId"]]}
    config = cluster_file(cache_stopped_nodes=True)
    for name, node_config in {
        "gpu": {"InstanceType": "g4dn.12xlarge", "ImageId": NEW_IMAGE},
        "neuron": {"InstanceType": "trn1.32xlarge", "ImageId": NEW_IMAGE},
        "templated": {"LaunchTemplate": {"LaunchTemplateName": "shared"}},
        "wired": {
            "InstanceType": "t3.micro",
            "ImageId": NEW_IMAGE,
            "NetworkInterfaces": [interface],
        },
    }.items():
        config["available_node_types"][name] = {"resources": {}, "node_config": node_config}

    ours = Provider(config)
    ours.prepare()
    running, stopped = ours.launch_ids(2)
    ours.terminate([stopped])
    [before] = ours.list()

    ray = ask_ray(config, tmp_path / "answer.json")

    assert ray["seen"] == {running: before["tags"]}
    assert ray["config"]["auth"] == ours.config["auth"]
    assert ray["config"]["head_node"] == ours.config["head_node"]
    for name, node_type in ray["config"]["available_node_types"].items():
        assert ours.node_config(name) == node_type["node_config"]
        assert ours.describe(name)["resources"] == ray["resources"][name]

    reused, new = ray["launched"]
    assert reused == stopped
    listed = {one["id"]: one["tags"] for one in ours.list()}
    assert sorted(listed) == sorted([running, reused, new])
    assert listed[new].items() <= before["tags"].items()
    ours.terminate([new])
    assert ours.launch_ids(1) == [new]
