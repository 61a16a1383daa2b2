"""One Google Cloud project: its service accounts, SSH keys, VMs and TPU pods."""

import collections
import copy
import datetime
import itertools
import re
import threading

PROJECT, REGION, ZONE = "stand-in", "us-central2", "us-central2-b"
HOSTS_OF_POD = {"v4-8": 1, "v4-16": 2, "v5litepod-16": 4, "tpu7x-16": 2}
IMAGES = ["projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64"]
MACHINE_TYPES = {
    "e2-medium": {"guestCpus": 2, "memoryMb": 4096},
    "n1-standard-8": {"guestCpus": 8, "memoryMb": 30720},
    "n2-standard-2": {"guestCpus": 2, "memoryMb": 8192},
    "n2-standard-8": {"guestCpus": 8, "memoryMb": 32768},
    "a2-highgpu-2g": {
        "guestCpus": 24,
        "memoryMb": 174080,
        "accelerators": [{"guestAcceleratorType": "nvidia-tesla-a100", "guestAcceleratorCount": 2}],
    },
}

# Handlers by the id that the discovery documents give the method.
METHODS = {}

Call = collections.namedtuple("Call", "path query body")


def _serves(method_id):
    return lambda handler: METHODS.setdefault(method_id, handler)


class ApiError(Exception):
    def __init__(self, code, reason, message):
        self.code = code
        self.body = {"code": code, "message": message, "errors": [{"reason": reason}]}


class Project:
    """`boot(name, internal_ip, external_ip)` may back a host with something that `power_off`s."""

    def __init__(self, boot=lambda *_: None):
        self.vms, self.pods, self.accounts = {}, {}, {}
        self.policy = {"bindings": []}
        self.metadata = {"items": []}
        # Listings have this many entries a page.
        self.page_size = 2
        # By machine or accelerator type, the `error` that operations which create one end with.
        self.refusals = {}
        # By method id, functions that run when a call has had its effect but no answer yet.
        self.after = {}
        # By method id, the ApiError that a call gets in place of its effect.
        self.errors = {}
        self.calls = collections.Counter()
        self._boot = boot
        self._machines = collections.defaultdict(list)
        self._operations = {}
        self._serials = itertools.count(1)
        self._lock = threading.Lock()

    @property
    def ssh_keys(self):
        items = [item for item in self.metadata["items"] if item["key"] == "ssh-keys"]
        return [line.partition(":")[2] for item in items for line in item["value"].splitlines()]

    def call(self, method_id, path, query, body):
        with self._lock:
            self.calls[method_id] += 1
            if method_id in self.errors:
                raise self.errors[method_id]
            reply = copy.deepcopy(METHODS[method_id](self, Call(path, query, body)))
        self.after.get(method_id, lambda: None)()
        return reply

    def preempt(self, name, status="TERMINATED"):
        """A pod says that it was preempted. A VM only stops, and the zone gets an operation."""
        with self._lock:
            self._power_off(name)
            if name in self.pods:
                self.pods[name]["state"] = "PREEMPTED"
                return
            vm = self.vms[name]
            vm["status"] = status
            record = {"targetId": vm["id"], "insertTime": self._timestamp()}
            self._compute_operation(operationType="compute.instances.preempted", **record)

    @_serves("cloudresourcemanager.projects.get")
    def _get_project(self, call):
        return {"projectId": call.path[0], "lifecycleState": "ACTIVE"}

    @_serves("cloudresourcemanager.projects.getIamPolicy")
    def _get_policy(self, _):
        return self.policy

    @_serves("cloudresourcemanager.projects.setIamPolicy")
    def _set_policy(self, call):
        self.policy = call.body["policy"]
        return self.policy

    @_serves("iam.projects.serviceAccounts.get")
    def _get_account(self, call):
        return _find(self.accounts, call.path[-1])

    @_serves("iam.projects.serviceAccounts.create")
    def _create_account(self, call):
        email = f"{call.body['accountId']}@{PROJECT}.iam.gserviceaccount.com"
        return self.accounts.setdefault(email, {"email": email, "projectId": PROJECT})

    @_serves("compute.projects.get")
    def _get_metadata(self, _):
        return {"name": PROJECT, "commonInstanceMetadata": self.metadata}

    @_serves("compute.projects.setCommonInstanceMetadata")
    def _set_metadata(self, call):
        self.metadata = call.body
        return self._compute_operation()

    @_serves("compute.subnetworks.list")
    def _list_subnets(self, _):
        return {"items": [{"selfLink": f"projects/{PROJECT}/regions/{REGION}/subnetworks/default"}]}

    @_serves("compute.globalOperations.get")
    @_serves("compute.zoneOperations.get")
    @_serves("tpu.projects.locations.operations.get")
    def _get_operation(self, call):
        return _find(self._operations, call.path[-1])

    @_serves("compute.zoneOperations.list")
    def _list_operations(self, call):
        wanted = re.fullmatch('operationType="(.*)"', call.query["filter"])[1]
        found = [one for one in self._operations.values() if one.get("operationType") == wanted]
        return self._page("items", found, call)

    @_serves("compute.machineTypes.get")
    def _get_machine_type(self, call):
        return {"name": call.path[-1], **_find(MACHINE_TYPES, call.path[-1])}

    @_serves("compute.instances.list")
    def _list_vms(self, call):
        vms = [vm for vm in self.vms.values() if _matches(vm, call.query["filter"])]
        return self._page("items", vms, call)

    @_serves("compute.instances.get")
    def _get_vm(self, call):
        return _find(self.vms, call.path[-1])

    @_serves("compute.instances.insert")
    def _insert_vm(self, call):
        _check_labels(call.body["labels"])
        for disk in call.body.get("disks", []):
            _find(dict.fromkeys(IMAGES), disk["initializeParams"]["sourceImage"])
        if refusal := self.refusals.get(call.body["machineType"].rpartition("/")[2]):
            return self._compute_operation(error=refusal)
        vm = self.vms[call.body["name"]] = {**call.body, "labelFingerprint": "MA=="}
        vm["id"] = str(next(self._serials))
        self._power_on(vm)
        return self._compute_operation()

    @_serves("compute.instances.setLabels")
    def _set_vm_labels(self, call):
        vm = _find(self.vms, call.path[-1])
        _check_labels(call.body["labels"])
        if call.body["labelFingerprint"] != vm["labelFingerprint"]:
            raise ApiError(412, "conditionNotMet", "Labels fingerprint either invalid or stale")
        vm.update(labels=call.body["labels"], labelFingerprint=f"{next(self._serials):04}")
        return self._compute_operation()

    @_serves("compute.instances.stop")
    def _stop_vm(self, call):
        vm = _find(self.vms, call.path[-1])
        vm["status"] = "TERMINATED"
        self._power_off(vm["name"])
        record = {"targetId": vm["id"], "insertTime": self._timestamp()}
        return self._compute_operation(operationType="stop", **record)

    @_serves("compute.instances.start")
    def _start_vm(self, call):
        self._power_on(_find(self.vms, call.path[-1]))
        return self._compute_operation()

    @_serves("compute.instances.delete")
    def _delete_vm(self, call):
        self._power_off(_find(self.vms, call.path[-1])["name"])
        del self.vms[call.path[-1]]
        return self._compute_operation()

    @_serves("tpu.projects.locations.nodes.list")
    def _list_pods(self, call):
        return self._page("nodes", list(self.pods.values()), call)

    @_serves("tpu.projects.locations.nodes.get")
    def _get_pod(self, call):
        return _find(self.pods, call.path[-1])

    @_serves("tpu.projects.locations.nodes.create")
    def _create_pod(self, call):
        _check_labels(call.body["labels"])
        name, accelerator = call.query["nodeId"], call.body["acceleratorType"]
        if refusal := self.refusals.get(accelerator):
            return self._tpu_operation(error=refusal)
        addresses = [self._new_host(name) for _ in range(HOSTS_OF_POD[accelerator])]
        self.pods[name] = {
            **call.body,
            "name": f"projects/{PROJECT}/locations/{ZONE}/nodes/{name}",
            "state": "READY",
            "networkEndpoints": [
                {"ipAddress": internal, "accessConfig": {"externalIp": external}}
                for internal, external in addresses
            ],
        }
        return self._tpu_operation(response={})

    @_serves("tpu.projects.locations.nodes.patch")
    def _set_pod_labels(self, call):
        _check_labels(call.body["labels"])
        _find(self.pods, call.path[-1])["labels"] = call.body["labels"]
        return self._tpu_operation(response={})

    @_serves("tpu.projects.locations.nodes.delete")
    def _delete_pod(self, call):
        _find(self.pods, call.path[-1])
        self._power_off(call.path[-1])
        del self.pods[call.path[-1]]
        return self._tpu_operation(response={})

    def _new_host(self, name):
        serial = next(self._serials)
        addresses = [f"10.{network}.{serial // 250}.{serial % 250 + 1}" for network in (128, 200)]
        self._machines[name].append(self._boot(name, *addresses))
        return addresses

    def _power_on(self, vm):
        internal, external = self._new_host(vm["name"])
        vm["networkInterfaces"][0]["networkIP"] = internal
        vm["networkInterfaces"][0]["accessConfigs"][0]["natIP"] = external
        vm.update(status="RUNNING", lastStartTimestamp=self._timestamp())

    def _timestamp(self):
        """Later than the last, and in Pacific time as Google's are."""
        start = datetime.datetime.fromisoformat("2026-01-01T00:00:00-08:00")
        now = start + datetime.timedelta(seconds=next(self._serials))
        return now.isoformat(timespec="milliseconds")

    def _power_off(self, name):
        for machine in filter(None, self._machines.pop(name, [])):
            machine.power_off()

    def _page(self, field, entries, call):
        start = int(call.query.get("pageToken", 0))
        end = start + self.page_size
        more = {"nextPageToken": str(end)} if end < len(entries) else {}
        return {field: entries[start:end], **more} if entries else {}

    def _compute_operation(self, **outcome):
        name = f"operation-{next(self._serials)}"
        self._operations[name] = {"name": name, "status": "DONE", **outcome}
        return {"name": name, "status": "RUNNING"}

    def _tpu_operation(self, **outcome):
        name = f"operation-{next(self._serials)}"
        path = f"projects/{PROJECT}/locations/{ZONE}/operations/{name}"
        self._operations[name] = {"name": path, "done": True, **outcome}
        return {"name": path, "done": False}


def _find(resources, name):
    if name not in resources:
        raise ApiError(404, "notFound", f"The resource '{name}' was not found")
    return resources[name]


def _check_labels(labels):
    for key, value in labels.items():
        if not re.fullmatch("[a-z][a-z0-9_-]{0,62}=[a-z0-9_-]{0,63}", f"{key}={value}"):
            raise ApiError(400, "invalid", f"Invalid value for field 'labels': {key}={value}")


def _matches(vm, expression):
    """Enough of the filter language for Ray: all of the labels, and any of the statuses."""
    labels = re.findall(r"\(labels\.(\S+) = (\S+?)\)", expression)
    statuses = re.findall(r"\(status = (\w+)\)", expression)
    return vm["status"] in statuses and all(vm["labels"].get(k) == v for k, v in labels)
