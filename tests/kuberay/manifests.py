"""Builds RayClusters for the scenarios."""

import json

TPU_ACCELERATOR = "cloud.google.com/gke-tpu-accelerator"
TPU_TOPOLOGY = "cloud.google.com/gke-tpu-topology"


def template(limits, annotations=None, selector=None):
    container = {"name": "ray", "image": "ray", "resources": {"limits": limits}}
    return {
        "metadata": {"annotations": {f"autoscaler/{k}": v for k, v in (annotations or {}).items()}},
        "spec": {"containers": [container], "nodeSelector": selector or {}},
    }


def group(name, cpus=1, gpus=0, custom=None, annotations=None, selector=None, **fields):
    """A worker group. Its GPUs and custom resources are fake: only Ray is told of them."""
    params = {"num-gpus": str(gpus)} if gpus else {}
    if custom:
        params["resources"] = json.dumps(json.dumps(custom))
    return {
        "groupName": name,
        "maxReplicas": 10,
        "rayStartParams": params,
        "template": template({"cpu": str(cpus)}, annotations, selector),
        **fields,
    }


def tpu_group(name, topology, hosts, **fields):
    selector = {TPU_ACCELERATOR: "tpu-v4-podslice", TPU_TOPOLOGY: topology}
    return group(name, custom={"TPU": 4}, selector=selector, numOfHosts=hosts, **fields)


def label_ref(key, **fields):
    return {"valueFrom": {"nodeRef": {"fieldPath": f"metadata.labels['{key}']"}}, **fields}


def owner_of(kind, cluster):
    """The RayJob, RayService or RayCronJob from which the operator would make this RayCluster."""
    spec = {
        "RayJob": {"entrypoint": "true", "rayClusterSpec": cluster["spec"]},
        "RayService": {"rayClusterConfig": cluster["spec"]},
        "RayCronJob": {"schedule": "0 * * * *", "jobTemplate": {"rayClusterSpec": cluster["spec"]}},
    }[kind]
    return {**cluster, "kind": kind, "spec": spec}


def ray_cluster(name, groups, port, options):
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": {"name": name},
        "spec": {
            "enableInTreeAutoscaling": True,
            "autoscalerOptions": {"version": "v2", "idleTimeoutSeconds": 1, **options},
            "headGroupSpec": {
                "rayStartParams": {"num-cpus": "0", "port": str(port)},
                "template": template({"cpu": "1"}),
            },
            "workerGroupSpecs": list(groups),
        },
    }
