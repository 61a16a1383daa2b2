"""A cluster's history, and its replay."""

import copy
import json

from support.program import wait_for


def history_of(cluster):
    path = cluster.state_dir / "history.jsonl"
    return path.read_text() if path.exists() else ""


def wait_until_recorded(cluster, text, times=1):
    wait_for(f"{text} in the history", lambda: history_of(cluster).count(text) >= times)


def other_file(cluster, edit):
    """A copy of the cluster file, whose config `edit` has changed."""
    config = copy.deepcopy(cluster.config)
    edit(config)
    path = cluster.path.with_name("other.yaml")
    path.write_text(json.dumps(config))
    return path


def replay(cluster, *args):
    return cluster.json("simulate", *args, "--history")
