"""Reading the Pods that the API server returns."""

from datetime import datetime, timezone

REPLICA_NAME = "ray.io/worker-group-replica-name"
HOST_INDEX = "ray.io/replica-host-index"


def name_of(pod):
    return pod["metadata"]["name"]


def label(pod, key):
    return pod["metadata"]["labels"].get(key)


def is_deleted(anything):
    return "deletionTimestamp" in anything["metadata"]


def ray_container_status(pod):
    name = pod["spec"]["containers"][0]["name"]
    return next((s for s in pod["status"].get("containerStatuses", []) if s["name"] == name), {})


def timestamp():
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
