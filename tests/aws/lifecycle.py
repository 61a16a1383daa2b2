"""What EC2 does to machines of its own accord, and moto does not: spot requests and their
interruptions, and launches that it accepts and then ends. It wraps the proxy's earlier rules."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from aws.moto_cloud import Call, client, machines, refusal

KMS_REASON = "Client.InvalidKMSKey.InvalidState", "The KMS key provided is in an incorrect state"
RECLAIMED = "Server.SpotInstanceTermination", "Spot instance termination"
INTERRUPTED = "Server.SpotInstanceShutdown", "Spot instance shutdown"


def parse(text):
    return ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", text))


def unparse(root):
    return ElementTree.tostring(root, encoding="unicode")


def put(parent, xml):
    """Adds an element, in place of any of its name."""
    element = parse(xml)
    for old in parent.findall(element.tag):
        parent.remove(old)
    parent.append(element)


def listed(call, name):
    return [value for key, value in call.parameters.items() if key.startswith(f"{name}.")]


@dataclass
class SpotRequest:
    id: str
    persistent: bool
    state: str = "active"
    # How many more calls will find that it does not exist.
    unknown_for: float = 0

    @property
    def stands(self):
        return self.state in ("active", "open")


class Lifecycle:
    def __init__(self, proxy):
        # All by instance id.
        self.requests = {}
        self.reasons = {}
        self.launch_times = {}
        # A state reason with which every launch from now on is ended.
        self.ends_launches = None
        self._earlier = dict(proxy.rules)
        proxy.rules |= {
            "RunInstances": self._run,
            "DescribeInstances": self._describe,
            "TerminateInstances": self._terminate,
            "CancelSpotInstanceRequests": self._cancel,
            "DescribeSpotInstanceRequests": self._describe_requests,
        }

    def end(self, instance_id, reason):
        self.reasons[instance_id] = reason
        client("ec2").terminate_instances(InstanceIds=[instance_id])

    def interrupt(self, instance_id):
        self.reasons[instance_id] = INTERRUPTED
        self.requests[instance_id].state = "open"
        client("ec2").stop_instances(InstanceIds=[instance_id])

    def return_capacity(self, cluster_name):
        for id_, machine in machines(cluster_name).items():
            is_stopped = machine["State"]["Name"] == "stopped"
            if is_stopped and self.reasons.get(id_) == INTERRUPTED and self.requests[id_].stands:
                client("ec2").start_instances(InstanceIds=[id_])

    def standing_requests(self):
        return [request.id for request in self.requests.values() if request.stands]

    def _forward(self, call):
        return self._earlier.get(call.action, Call.forward)(call)

    def _run(self, call):
        status, text = self._forward(call)
        kind = call.parameters.get("InstanceMarketOptions.SpotOptions.SpotInstanceType")
        for id_ in set(re.findall(r"<instanceId>(.*?)</instanceId>", text)):
            if "InstanceMarketOptions.MarketType" in call.parameters:
                self.requests[id_] = SpotRequest(f"sir-{id_[-8:]}", kind == "persistent")
            if self.ends_launches:
                self.end(id_, self.ends_launches)
        return status, text

    def _describe(self, call):
        status, text = self._forward(call)
        root = parse(text)
        for item in root.findall(".//instancesSet/item"):
            id_ = item.findtext("instanceId")
            if request := self.requests.get(id_):
                put(item, f"<spotInstanceRequestId>{request.id}</spotInstanceRequestId>")
            if id_ in self.reasons:
                code, message = self.reasons[id_]
                fields = f"<code>{code}</code><message>{code}: {message}</message>"
                put(item, f"<stateReason>{fields}</stateReason>")
            if id_ in self.launch_times:
                put(item, f"<launchTime>{self.launch_times[id_]}</launchTime>")
        return status, unparse(root)

    def _terminate(self, call):
        for id_ in listed(call, "InstanceId"):
            if (request := self.requests.get(id_)) and request.stands:
                request.state = "open" if request.persistent else "closed"
        return self._forward(call)

    def _cancel(self, call):
        """One unknown id fails the whole call."""
        ids = listed(call, "SpotInstanceRequestId")
        named = [request for request in self.requests.values() if request.id in ids]
        for request in named:
            if request.unknown_for > 0:
                request.unknown_for -= 1
                message = f"The spot instance request ID '{request.id}' does not exist"
                return refusal("InvalidSpotInstanceRequestID.NotFound", message=message)
        for request in named:
            request.state = "cancelled"
        return 200, f"<{call.action}Response/>"

    def _describe_requests(self, call):
        """Honours the filters `type` and `state`. Any other matches nothing."""
        filters = {
            name: listed(call, key.replace("Name", "Value"))
            for key, name in call.parameters.items()
            if key.endswith(".Name")
        }
        items = ""
        for id_, request in self.requests.items():
            has = {"type": "persistent" if request.persistent else "one-time"}
            has["state"] = request.state
            if all(has.get(name) in values for name, values in filters.items()):
                items += f"<item><spotInstanceRequestId>{request.id}</spotInstanceRequestId>"
                items += f"<instanceId>{id_}</instanceId><state>{request.state}</state></item>"
        body = f"<spotInstanceRequestSet>{items}</spotInstanceRequestSet>"
        return 200, f"<{call.action}Response>{body}</{call.action}Response>"
