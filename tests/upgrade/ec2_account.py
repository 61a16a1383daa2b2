"""An account on moto whose subnets, group and instances have the ids that a sample knows.

Hashes in the tags and in the state file cover those ids, and moto makes up new ones each time, so
the proxy translates them.
"""

import dataclasses
from contextlib import contextmanager

from aws.moto_cloud import REGION, Proxy, client, machines, post_to_moto
from support.hosts import GATEWAY, Hosts
from support.web import WebServer

SUBNETS = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
SECURITY_GROUP = "sg-0000000000000000a"
PROFILE = "head"
_PORT = 5001
# With the key, the proxy tells the daemon's calls from those of the commands.
DAEMONS_KEY = "daemon"


def aws_variables(key, address="127.0.0.1"):
    return {
        "AWS_ENDPOINT_URL": f"http://{address}:{_PORT}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": key,
        "no_proxy": "*",
    }


def _replaced(text, pairs):
    for old, new in pairs:
        text = text.replace(old, new)
    return text


class Ec2Account(Proxy):
    def __init__(self):
        super().__init__()
        post_to_moto("/moto-api/reset")
        ec2 = client("ec2")
        vpc = ec2.create_vpc(CidrBlock="10.98.0.0/16")["Vpc"]["VpcId"]
        group = ec2.create_security_group(GroupName="ray", Description="ray", VpcId=vpc)
        self._moto_ids = {SECURITY_GROUP: group["GroupId"]}
        for index, subnet in enumerate(SUBNETS):
            place = {"CidrBlock": f"10.98.{index}.0/24", "AvailabilityZone": REGION + subnet[-1]}
            self._moto_ids[subnet] = ec2.create_subnet(VpcId=vpc, **place)["Subnet"]["SubnetId"]
        client("iam").create_instance_profile(InstanceProfileName=PROFILE)

    @contextmanager
    def serving(self):
        """Gives a network whose hosts reach this account."""
        with (
            WebServer(self.answer, "0.0.0.0", port=_PORT),
            Hosts(environment=aws_variables(DAEMONS_KEY, GATEWAY)) as network,
        ):
            yield network

    def answer(self, request):
        body = _replaced(request.body.decode(), list(self._moto_ids.items()))
        del request.headers["Content-Length"]
        reply = super().answer(dataclasses.replace(request, body=body.encode()))
        return reply and (reply[0], self.in_samples_terms(reply[1]))

    def in_samples_terms(self, text):
        return _replaced(text, [(moto_id, id_) for id_, moto_id in list(self._moto_ids.items())])

    def parameters_of(self, call):
        return {name: self.in_samples_terms(value) for name, value in call.parameters.items()}

    def instances(self, cluster_name):
        """Those that run, by id, in the form that `add` takes."""
        return {
            self.in_samples_terms(id_): {
                "type": machine["InstanceType"],
                "image": machine["ImageId"],
                "subnet": self.in_samples_terms(machine["SubnetId"]),
                "ip": machine["PrivateIpAddress"],
                "tags": {tag["Key"]: tag["Value"] for tag in machine["Tags"]},
            }
            for id_, machine in machines(cluster_name).items()
            if machine["State"]["Name"] == "running"
        }

    def add(self, id_, instance):
        tags = [{"Key": key, "Value": value} for key, value in instance["tags"].items()]
        [made] = client("ec2").run_instances(
            InstanceType=instance["type"],
            ImageId=instance["image"],
            SubnetId=self._moto_ids[instance["subnet"]],
            PrivateIpAddress=instance["ip"],
            MinCount=1,
            MaxCount=1,
        )["Instances"]
        self._moto_ids[id_] = made["InstanceId"]
        # Only now does a listing of the cluster show it, and so never under moto's id.
        client("ec2").create_tags(Resources=[made["InstanceId"]], Tags=tags)
