"""Ray's Azure class on a stand-in for the SDK. It has no room for VMs of the size "sold-out"."""

import importlib
import sys
import uuid
from types import ModuleType
from types import SimpleNamespace as Object

from sdk_stand_in import cloud, stand_in_for

OUTPUTS = {name: {"value": name} for name in ("msi", "nsg", "subnet")}


class ResourceNotFoundError(Exception):
    pass


class Done:
    """A long operation that has ended."""

    def __init__(self, *_, error=None, **__):
        self._error = error

    def wait(self, timeout=None):
        if self._error:
            raise self._error

    def done(self):
        return True

    def result(self):
        return Object(properties=Object(outputs=OUTPUTS))


def as_vm(name, machine):
    return Object(
        name=name,
        tags=machine["tags"],
        provisioning_state="Failed" if machine.get("failed") else "Succeeded",
        storage_profile=None,
        network_profile=Object(network_interfaces=[Object(id=f"/nics/{name}")]),
    )


class VirtualMachines:
    def list(self, resource_group_name):
        with cloud() as state:
            state["listings"] = state.get("listings", 0) + 1
            return [as_vm(*entry) for entry in state["machines"].items()]

    def get(self, resource_group_name, vm_name):
        with cloud() as state:
            return as_vm(vm_name, state["machines"][vm_name])

    def instance_view(self, resource_group_name, vm_name):
        has_failed = self.get(resource_group_name, vm_name).provisioning_state == "Failed"
        code = "ProvisioningState/failed/AllocationFailed" if has_failed else "PowerState/running"
        return Object(as_dict=lambda: {"statuses": [{"code": code}]})

    def begin_update(self, resource_group_name, vm_name, parameters):
        with cloud() as state:
            state["machines"][vm_name]["tags"] = parameters["tags"]

    def begin_delete(self, resource_group_name, vm_name):
        with cloud() as state:
            del state["machines"][vm_name]
        return Done()


def get_interface(resource_group_name, network_interface_name):
    public = Object(id="/ips/ip") if network_interface_name.startswith("ray-") else None
    addresses = Object(private_ip_address="127.0.0.2", public_ip_address=public)
    return Object(ip_configurations=[addresses])


def deploy(resource_group_name, deployment_name, parameters):
    given = {name: one["value"] for name, one in parameters["properties"]["parameters"].items()}
    assert given.keys() <= parameters["properties"]["template"]["parameters"].keys()
    if "roleAssignmentGuid" in given:
        grant_role(given["msiName"], given["roleAssignmentGuid"])
    failed = given.get("vmSize") == "sold-out"
    with cloud() as state:
        for index in range(given.get("vmCount", 0)):
            machine = {"tags": given["vmTags"], "failed": failed}
            state["machines"][f"{given['vmName']}{index}"] = machine
    return Done(error=Exception("(AllocationFailed) Allocation failed") if failed else None)


def grant_role(identity, assignment):
    """Azure repeats an assignment, but neither updates one nor gives a role under two names."""
    with cloud() as state:
        principal = state.setdefault("identities", {}).setdefault(identity, str(uuid.uuid4()))
        assignments = state.setdefault("assignments", {})
        if assignments.get(assignment, principal) != principal:
            raise Exception("(RoleAssignmentUpdateNotPermitted) Principal ID cannot be updated")
        if assignment not in assignments and principal in assignments.values():
            raise Exception("(RoleAssignmentExists) The role assignment already exists")
        assignments[assignment] = principal


class Resources:
    """Managed identities and role assignments. The cloud has the principal of each, by name."""

    def get_by_id(self, resource_id, api_version):
        kind = "assignments" if "/roleAssignments/" in resource_id else "identities"
        name = resource_id.rpartition("/")[2]
        with cloud() as state:
            if kind in state.get("unreadable", []):
                raise Exception("(InternalServerError) Try again")
            if name not in state.get(kind, {}):
                raise ResourceNotFoundError
            return Object(id=resource_id, name=name, properties={"principalId": state[kind][name]})

    def list_by_resource_group(self, resource_group_name, filter):
        with cloud() as state:
            assignments = state.get("assignments", {}) if "roleAssignments" in filter else {}
        return [
            Object(id=f"/roleAssignments/{name}", name=name, properties={"principalId": principal})
            for name, principal in assignments.items()
        ]

    def begin_delete_by_id(self, resource_id, api_version):
        with cloud() as state:
            principal = state["assignments"].pop(resource_id.rpartition("/")[2])
            state.setdefault("revoked", []).append(principal)
        return Done()


def client(*_):
    """Serves as the compute, the network and the resource client."""
    return Object(
        virtual_machines=VirtualMachines(),
        disks=Object(begin_delete=Done),
        resource_skus=Object(list=list),
        network_interfaces=Object(get=get_interface, begin_delete=Done),
        public_ip_addresses=Object(
            get=lambda **_: Object(ip_address="127.0.0.3"), begin_delete=Done
        ),
        resource_groups=Object(create_or_update=Done),
        resources=Resources(),
        deployments=Object(begin_create_or_update=deploy),
    )


MEMBERS = {
    "AzureCliCredential": Object,
    "ComputeManagementClient": client,
    "DefaultAzureCredential": Object,
    "DeploymentMode": Object(incremental="Incremental"),
    "HttpResponseError": ResourceNotFoundError,
    "NetworkManagementClient": client,
    "ResourceManagementClient": client,
    "ResourceNotFoundError": ResourceNotFoundError,
    "get_cli_profile": lambda: Object(get_subscription_id=lambda: "subscription"),
}

with cloud() as _state:
    if _state.get("azure-mgmt-resource", 24) >= 25:
        # From that version, deployments are a package of their own.
        _models = "azure.mgmt.resource.resources.models"
        sys.modules[_models] = ModuleType(_models)

stand_in_for("azure", member=MEMBERS.get)
_module = importlib.import_module("ray.autoscaler._private._azure.node_provider")
# It would ask the clouds' metadata addresses.
_module.get_cloud_from_metadata_requests = lambda: "unknown"
Provider = _module.AzureNodeProvider
