"""What `why` says of autostop."""

from support.program import wait_for


def autostop(cluster):
    return cluster.json("why").get("autostop") or {}


def wait_until_kept_by(cluster, words):
    wait_for(f"'{words}' in why", lambda: words in (autostop(cluster).get("kept_by") or ""))


def wait_for_countdown(cluster):
    """Gives the time at which the cluster will go."""
    return wait_for("the countdown", lambda: autostop(cluster).get("at"))
