"""Spot machines that Google stops. Ray stops listing them, but they keep their disks and quota."""

from __future__ import annotations

import enum
import functools
import sys
import time
from datetime import datetime
from typing import Any

from .adapter import KIND_TAG
from .errors import classify

# Ray's GCPNode objects, by name.
Machines = dict[str, Any]

_STOPPING = "STOPPING"
_ENDED_VM = {_STOPPING, "TERMINATED"}
_ENDED_POD = {*_ENDED_VM, "PREEMPTED"}
_RECHECK_SECONDS = 60


class Standing(enum.Enum):
    LIVE = enum.auto()
    # A spot worker that was seen to stop, perhaps at its owner's wish. It is never deleted.
    STOPPING = enum.auto()
    PREEMPTED = enum.auto()


def widen_listings() -> None:
    """Makes Ray's listings include the machines that may have been preempted."""
    from ray.autoscaler._private.gcp.node import GCPComputeNode, GCPTPUNode

    GCPComputeNode.NON_TERMINATED_STATUSES |= _ENDED_VM
    GCPTPUNode.NON_TERMINATED_STATUSES |= _ENDED_POD


def is_off(machine: Any) -> bool:
    return _state(machine) in _ENDED_POD - {_STOPPING}


class Preemptions:
    """For one thread at a time, but for `expect_gone`."""

    def __init__(self, keeps_stopped_vms: bool) -> None:
        """A VM that is kept can be started again, preempted or not. A preempted pod cannot."""
        self._keeps_stopped_vms = keeps_stopped_vms
        self._records = _PreemptionRecords()
        self._running_spot_workers: set[str] = set()
        self._stopping: set[str] = set()
        self._ended_by_us: set[str] = set()

    def expect_gone(self, node_ids: list[str]) -> None:
        self._ended_by_us.update(node_ids)

    def sort(self, machines: Machines) -> dict[str, Standing]:
        """The machines of a widened listing that the cluster must know of."""
        live = {name: one for name, one in machines.items() if _state(one) not in _ENDED_POD}
        ended = {name: one for name, one in machines.items() if name not in live}
        # A worker that stopped between two listings is listed once, so that its notice is seen.
        self._stopping = {
            name
            for name in ended.keys() - self._ended_by_us
            if name in self._running_spot_workers
            or (name in self._stopping and not is_off(ended[name]))
        }
        self._running_spot_workers = {
            name
            for name, one in live.items()
            if _kind(one) == "worker" and one.is_running() and _is_spot(one)
        }
        self._ended_by_us.intersection_update(live if self._keeps_stopped_vms else machines)
        # Beside a live head, a preempted one could be taken for the head. `down` comes to it next.
        has_head = any(_kind(one) == "head" for one in live.values())
        kinds = ("worker",) if has_head else ("worker", "head")
        preempted = self._preempted({k: one for k, one in ended.items() if _kind(one) in kinds})
        return {
            **dict.fromkeys(live, Standing.LIVE),
            **dict.fromkeys(self._stopping, Standing.STOPPING),
            **dict.fromkeys(preempted, Standing.PREEMPTED),
        }

    def _preempted(self, ended: Machines) -> set[str]:
        # A pod that its owner stops is STOPPED. A spot pod is TERMINATED when its time is up.
        pods = {
            name
            for name, one in ended.items()
            if _state(one) == "PREEMPTED" or (not _is_vm(one) and is_off(one) and _is_spot(one))
        }
        if self._keeps_stopped_vms:
            return pods
        vms = {name: one for name, one in ended.items() if _is_vm(one) and _is_spot(one)}
        preempted = self._records.confirm(vms)
        for name in vms.keys() - preempted - self._ended_by_us:
            if is_off(vms[name]):
                _warn_once(
                    f"the stopped spot VM {name} stays, as no record of its preemption was found. "
                    "Its disks are billed until you delete it"
                )
        return pods | preempted


class _PreemptionRecords:
    """A VM's status is the same whoever stopped it. Only the zone's operations tell."""

    def __init__(self) -> None:
        # The latest preemption of each VM, by its numeric id.
        self._times: dict[str, datetime] = {}
        self._asked_about: set[tuple[str, str]] = set()
        self._asked_at = 0.0

    def confirm(self, vms: Machines) -> set[str]:
        """Those that Google has preempted since they were last started."""
        in_doubt = {(name, _state(vm)) for name, vm in vms.items() if not self._shows(vm)}
        is_old = time.monotonic() - self._asked_at >= _RECHECK_SECONDS
        if in_doubt - self._asked_about or (in_doubt and is_old):
            try:
                self._read(vms)
            except Exception as error:
                # The running machines must be listed all the same.
                _warn_once(f"cannot read compute.zoneOperations.list: {classify(error)}")
            self._asked_at = time.monotonic()
        self._asked_about = in_doubt
        return {name for name, vm in vms.items() if self._shows(vm)}

    def _shows(self, vm: Any) -> bool:
        preempted_at, started_at = self._times.get(vm["id"]), vm.get("lastStartTimestamp")
        return preempted_at is not None and (not started_at or preempted_at > _time(started_at))

    def _read(self, vms: Machines) -> None:
        compute = next(iter(vms.values())).resource
        request = compute.resource.zoneOperations().list(
            project=compute.project_id,
            zone=compute.availability_zone,
            filter='operationType="compute.instances.preempted"',
        )
        records = request.execute().get("items", [])
        preemptions = sorted((_time(one["insertTime"]), one["targetId"]) for one in records)
        self._times = {vm_id: at for at, vm_id in preemptions}


def _time(rfc3339: str) -> datetime:
    return datetime.fromisoformat(rfc3339.replace("Z", "+00:00"))


def _state(machine: Any) -> str:
    return str(machine.get(machine.STATUS_FIELD))


def _kind(machine: Any) -> str:
    return str(machine.get_labels().get(KIND_TAG))


def _is_vm(machine: Any) -> bool:
    return "machineType" in machine


def _is_spot(machine: Any) -> bool:
    scheduling = machine.get("scheduling") or machine.get("schedulingConfig") or {}
    is_spot = scheduling.get("provisioningModel") == "SPOT" or scheduling.get("spot")
    return bool(is_spot or scheduling.get("preemptible"))


@functools.lru_cache(maxsize=4096)
def _warn_once(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)
