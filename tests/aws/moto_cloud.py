"""moto, and a proxy in front of it that records calls and injects the faults that moto lacks."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl

from support.paths import env_bin
from support.program import wait_for
from support.web import Request

REGION = "us-west-2"
MOTO_PORT = 5000
MOTO_URL = f"http://127.0.0.1:{MOTO_PORT}"

OLD_IMAGE = "ami-0000000a"
NEW_IMAGE = "ami-0000000b"
ARM_IMAGE = "ami-0000000c"
_FAMILY = "Base OSS Nvidia Driver GPU AMI (Ubuntu 22.04)"
_IMAGES = [
    (OLD_IMAGE, f"Deep Learning {_FAMILY} 20250101", "x86_64"),
    (NEW_IMAGE, f"Deep Learning {_FAMILY} 20250601", "x86_64"),
    (ARM_IMAGE, f"Deep Learning ARM64 {_FAMILY} 20250601", "arm64"),
]


@cache
def client(service, region=REGION):
    """A boto3 client that talks to moto directly. boto3 comes from moto's environment."""
    sys.path.extend(map(str, env_bin("moto").parent.glob("lib/python3.*/site-packages")))
    import boto3

    return boto3.client(
        service, region, endpoint_url=MOTO_URL, aws_access_key_id="a", aws_secret_access_key="b"
    )


def start_moto(folder):
    images = [
        {"ami_id": id_, "name": name, "architecture": architecture}
        | {"owner_id": "111111111111", "state": "available", "public": True, "description": name}
        | {"root_device_type": "ebs", "root_device_name": "/dev/sda1"}
        for id_, name, architecture in _IMAGES
    ]
    (folder / "images.json").write_text(json.dumps(images))
    settings = {"MOTO_AMIS_PATH": folder / "images.json", "MOTO_IAM_LOAD_MANAGED_POLICIES": "true"}
    with open(folder / "moto.log", "w") as log:
        server = subprocess.Popen(
            [env_bin("moto") / "moto_server", "-H", "127.0.0.1", "-p", str(MOTO_PORT)],
            env=os.environ | settings,
            stdout=log,
            stderr=log,
        )

    def listens():
        assert server.poll() is None, (folder / "moto.log").read_text()
        with socket.socket() as connection:
            return connection.connect_ex(("127.0.0.1", MOTO_PORT)) == 0

    wait_for("moto", listens)
    return server


def post_to_moto(path, body="", headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", MOTO_PORT)
    connection.request("POST", path, body, headers or {"Content-Type": "text/plain"})
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode()


def reset_account():
    post_to_moto("/moto-api/reset")
    shutil.rmtree(Path.home() / ".ssh", ignore_errors=True)


def machines(cluster_name, region=REGION):
    """What moto holds for a cluster, in any state, by id."""
    pages = client("ec2", region).get_paginator("describe_instances")
    filters = [{"Name": "tag:ray-cluster-name", "Values": [cluster_name]}]
    found = pages.paginate(Filters=filters).search("Reservations[].Instances[]")
    return {machine["InstanceId"]: machine for machine in found}


def states(cluster_name):
    return sorted(machine["State"]["Name"] for machine in machines(cluster_name).values())


def refusal(code, status=400, message="Injected by the test"):
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return status, f"<Response><Errors>{error}</Errors></Response>"


@dataclass
class Call:
    action: str
    parameters: dict
    request: Request

    def forward(self):
        return post_to_moto("/", self.request.body, dict(self.request.headers))


class Proxy:
    """`rules` maps an action to a function from a Call to a reply, or to None for a lost one."""

    def __init__(self):
        self.calls = []
        # moto has no Price List API.
        self.rules = {"GetProducts": lambda _: (400, '{"__type": "AccessDeniedException"}')}

    def answer(self, request):
        if target := request.headers.get("X-Amz-Target"):
            call = Call(target.split(".")[1], json.loads(request.body), request)
        else:
            parameters = dict(parse_qsl(request.body.decode(), keep_blank_values=True))
            call = Call(parameters["Action"], parameters, request)
        self.calls.append(call)
        return self.rules.get(call.action, Call.forward)(call)

    def first(self, action, *rules):
        """Applies these rules to the next calls of `action`, one each."""
        left = list(rules)
        self.rules[action] = lambda call: (left.pop(0) if left else Call.forward)(call)

    def sent(self, action):
        return [call.parameters for call in self.calls if call.action == action]
