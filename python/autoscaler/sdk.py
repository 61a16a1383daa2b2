"""The cluster functions of `ray.autoscaler.sdk`, carried out by the `autoscaler` program.

A cluster config is the path of a cluster file, a cluster's name, or a dict. A failure raises
AutoscalerError with the program's message. `no_config_cache`, `use_internal_ip` and
`should_bootstrap` are accepted as in Ray, and have no effect.
"""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Union

from autoscaler._program import AutoscalerError, ConfigError, run

__all__ = [
    "AutoscalerError",
    "ConfigError",
    "create_or_update_cluster",
    "get_head_node_ip",
    "get_worker_node_ips",
    "kill_node",
    "rsync",
    "run_on_cluster",
    "teardown_cluster",
]

ClusterConfig = Union[Mapping[str, Any], str, "os.PathLike[str]"]
PortForward = Union[tuple[int, int], Sequence[tuple[int, int]]]


def _as_json(config: Mapping[str, Any]) -> str:
    try:
        return json.dumps(dict(config), ensure_ascii=False, indent=1, default=os.fspath)
    except TypeError as error:
        raise ConfigError(
            f"the cluster config holds a value that YAML cannot: {error}", 2
        ) from None


@contextmanager
def _as_file(config: ClusterConfig) -> Iterator[str]:
    if not isinstance(config, Mapping):
        yield os.fspath(config)
        return
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml") as file:
        file.write(_as_json(config))
        file.flush()
        yield file.name


def _lasting_file(config: Mapping[str, Any]) -> Path:
    """Where a dict is kept while its cluster runs, since a daemon on this machine reads it."""
    identity = [config.get("cluster_name"), config.get("provider")]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True, default=str).encode())
    root = os.environ.get("AUTOSCALER_STATE_DIR") or Path.home() / ".local/state/autoscaler"
    return Path(root, ".sdk", f"{digest.hexdigest()[:16]}.yaml")


def _keep(config: Mapping[str, Any]) -> str:
    path = _lasting_file(config)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(_as_json(config))
    os.replace(draft.name, path)
    return str(path)


def _flags(**wanted: bool) -> list[str]:
    return ["--" + name.replace("_", "-") for name, is_on in wanted.items() if is_on]


def create_or_update_cluster(
    cluster_config: ClusterConfig,
    *,
    no_restart: bool = False,
    restart_only: bool = False,
    no_config_cache: bool = False,
) -> dict[str, Any]:
    """As `autoscaler up --yes`. Returns the config with its defaults filled in."""
    with _as_file(cluster_config) as file:
        # A dict that is not valid must not replace the one that a daemon is reading.
        run("validate", "--", file)
        resolved: dict[str, Any] = json.loads(
            run("validate", "--json", "--show-secrets", "--", file)
        )["config"]
        lasting = _keep(cluster_config) if isinstance(cluster_config, Mapping) else file
    flags = _flags(no_restart=no_restart, restart_only=restart_only)
    run("up", "--yes", *flags, "--", lasting, capture=False)
    return resolved


def teardown_cluster(
    cluster_config: ClusterConfig, workers_only: bool = False, keep_min_workers: bool = False
) -> None:
    """As `autoscaler down --yes`."""
    flags = _flags(workers_only=workers_only, keep_min_workers=keep_min_workers)
    with _as_file(cluster_config) as file:
        run("down", "--yes", *flags, "--", file, capture=False)
    if isinstance(cluster_config, Mapping) and not workers_only:
        _lasting_file(cluster_config).unlink(missing_ok=True)


def run_on_cluster(
    cluster_config: ClusterConfig,
    *,
    cmd: str | None = None,
    run_env: str = "auto",
    tmux: bool = False,
    stop: bool = False,
    no_config_cache: bool = False,
    port_forward: PortForward | None = None,
    with_output: bool = False,
) -> str | None:
    """As `autoscaler exec`. Returns what the command printed if `with_output`, and else None."""
    pairs: Any = port_forward or []
    if pairs and isinstance(pairs[0], int):
        pairs = [pairs]
    flags = [f"--run-env={run_env}", *_flags(tmux=tmux, stop=stop)]
    flags += [f"--port-forward={local}:{remote}" for local, remote in pairs]
    with _as_file(cluster_config) as file:
        command = cmd or ("" if pairs else "true")
        try:
            output = run("exec", *flags, "--", file, command, capture=with_output)
        except ConfigError as error:
            # With a valid config, it may be the command that has failed in our words.
            run("validate", "--", file)
            raise AutoscalerError(str(error), error.returncode) from None
    return output if with_output else None


def rsync(
    cluster_config: ClusterConfig,
    *,
    source: str | None,
    target: str | None,
    down: bool,
    ip_address: str | None = None,
    use_internal_ip: bool = False,
    no_config_cache: bool = False,
    should_bootstrap: bool = True,
) -> None:
    """As `autoscaler rsync-up` or `rsync-down`, with the head or the node at `ip_address`."""
    flags = [f"--node-ip={ip_address}"] if ip_address else []
    paths = [os.fspath(path) for path in (source, target) if path]
    with _as_file(cluster_config) as file:
        run("rsync-down" if down else "rsync-up", *flags, "--", file, *paths)


def get_head_node_ip(cluster_config: ClusterConfig) -> str:
    """As `autoscaler get-head-ip`."""
    with _as_file(cluster_config) as file:
        return run("get-head-ip", "--", file).strip()


def get_worker_node_ips(cluster_config: ClusterConfig) -> list[str]:
    """As `autoscaler get-worker-ips`."""
    with _as_file(cluster_config) as file:
        return run("get-worker-ips", "--", file).split()


def kill_node(
    config: ClusterConfig,
    yes: bool = False,
    hard: bool = False,
    override_cluster_name: str | None = None,
) -> str | None:
    """As `autoscaler kill-random-node`. Returns the worker's address, or None if none runs."""
    flags = _flags(yes=yes, hard=hard, json=True)
    if override_cluster_name:
        flags.append(f"--cluster-name={override_cluster_name}")
    try:
        with _as_file(config) as file:
            return str(json.loads(run("kill-random-node", *flags, "--", file, asks=not yes))["ip"])
    except AutoscalerError as error:
        if "has no worker to kill" in str(error):
            return None
        raise
