"""Finds the class that a cluster file names, and the adapter that knows its habits."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import Any

from .adapter import Adapter, Config, StoppingAdapter
from .aliyun import AliyunAdapter
from .azure import AzureAdapter
from .errors import Kind, ProviderError
from .gcp import GcpAdapter
from .vsphere import VsphereAdapter

# By the name of one of Ray's classes, so that its subclasses are covered too.
_ADAPTERS: dict[str, type[Adapter]] = {
    "AliyunNodeProvider": AliyunAdapter,
    "AWSNodeProvider": StoppingAdapter,
    "AzureNodeProvider": AzureAdapter,
    "GCPNodeProvider": GcpAdapter,
    "VsphereWcpNodeProvider": VsphereAdapter,
}

# What to install, by the top-level module that was missing.
_PACKAGES = {
    "aliyunsdkcore": "aliyun-python-sdk-core aliyun-python-sdk-ecs",
    "aliyunsdkecs": "aliyun-python-sdk-ecs",
    # The versions that Ray installs on a head. From 25, azure-mgmt-resource has no deployments.
    "azure": "azure-cli-core azure-common azure-identity azure-mgmt-compute==35.0.0 "
    "azure-mgmt-network==29.0.0 azure-mgmt-resource==24.0.0",
    "boto3": "boto3",
    "botocore": "boto3",
    "cryptography": "cryptography",
    "google_auth_httplib2": "google-api-python-client",
    "googleapiclient": "google-api-python-client cryptography",
    "httplib2": "google-api-python-client",
    "kubernetes": "kubernetes cryptography",
}


def load_adapter(config: Config, state_dir: Path) -> Adapter:
    from ray.autoscaler._private.providers import _get_node_provider_cls

    # At INFO, Ray's providers log whole configs, secrets included.
    logging.getLogger("ray").setLevel(logging.WARNING)
    section = config["provider"]
    try:
        cls = _get_node_provider_cls(section)
    except ImportError as error:
        raise ProviderError(Kind.INVALID_CONFIG, _advice(section, error)) from error
    except (AttributeError, NotImplementedError) as error:
        raise ProviderError(
            Kind.INVALID_CONFIG, f"cannot load {_name(section)}: {error}"
        ) from error
    if not isinstance(cls, type) or not hasattr(cls, "non_terminated_nodes"):
        raise ProviderError(Kind.INVALID_CONFIG, f"{_name(section)} is not a NodeProvider class")

    known = (_ADAPTERS[base.__name__] for base in cls.__mro__ if base.__name__ in _ADAPTERS)
    return next(known, Adapter)(cls, config, state_dir)


def _name(section: Config) -> str:
    if section["type"] == "external":
        return f"provider.module '{section['module']}'"
    return f"Ray's {section['type']} provider"


def _advice(section: Config, error: ImportError) -> str:
    cause: Any = error.__cause__ or error
    missing = getattr(cause, "name", None) or ""
    packages = _PACKAGES.get(missing.partition(".")[0])
    if packages:
        fix = f"Run `{sys.executable} -m pip install {packages}`"
    elif missing and section.get("module", "").startswith(f"{missing}."):
        fix = f"Install it for {sys.executable}, or add its folder to PYTHONPATH"
    else:
        fix = f"Install what it imports for {sys.executable}"
    return f"cannot load {_name(section)}: {cause}. {fix}"
