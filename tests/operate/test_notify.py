"""`notify` on the sandbox."""

import os
import signal

import pytest
from support.cluster import node_type, running_processes
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config
from support.webhook import SECRET_PATH, Webhook

ODD_TYPE = "<!channel> & co"


@pytest.fixture
def hook():
    with Webhook() as made:
        yield made


def make_sandbox(folder, hook, **settings):
    types = {ODD_TYPE: node_type({"CPU": 4}, max_workers=9, price_per_hour=1)}
    notify = {"webhook": hook.url, "wait_minutes": 0.02}
    return Sandbox(folder, sandbox_config(settings={"notify": notify, **settings}, **types))


def test_each_trouble_is_told_once_also_across_a_crash(tmp_path, hook):
    with make_sandbox(tmp_path, hook, max_price_per_hour=2.5) as cluster:
        cluster.submit(actors=20)
        hook.wait_for("The budget is reached")
        hook.wait_for("Work has been waiting")
        pid = cluster.daemon_pid()
        os.kill(pid, signal.SIGKILL)
        wait_for("the next daemon", lambda: cluster.daemon_pid() not in (None, pid))

        # Later news shows that the new daemon has been through the old.
        cluster.path.write_text("max_workers: many")
        hook.wait_for("An edit of the cluster file is refused")
        cluster.config["max_price_per_hour"] = 100
        cluster.run("sandbox market", "--type", ODD_TYPE, "--capacity", 2)
        cluster.save()
        hook.wait_for("no capacity")
        assert hook.count("The budget is reached") == hook.count("Work has been waiting") == 1
        assert hook.count("&lt;!channel&gt; &amp; co")
        assert not hook.count("<")


def test_a_broken_webhook_shows_and_its_address_does_not(tmp_path, hook):
    hook.status = 503
    with make_sandbox(tmp_path, hook) as cluster:
        cluster.submit(actors=1, resources={"GPU": 1})
        wait_for("the error", lambda: "503" in cluster.status().get("notify_error", ""))
        shown = [cluster.log(), *running_processes().values()]
        for command in ("status", "why", "validate", "plan"):
            for flags in ([], ["--json"]):
                done = cluster.run(command, *flags)
                shown += [done.stdout, done.stderr]
        assert SECRET_PATH not in "".join(shown)

        hook.answers.clear()
        hook.status = 200
        hook.wait_for("Work has been waiting")
        cluster.submit("--wait", tasks=1, seconds=0.01)


def test_the_address_may_come_from_the_environment(tmp_path, hook):
    config = sandbox_config(settings={"notify": {"wait_minutes": 0.01}})
    with Sandbox(tmp_path, config, {"AUTOSCALER_NOTIFY_WEBHOOK": hook.url}) as cluster:
        cluster.submit(actors=1)
        hook.wait_for("Work has been waiting")


@pytest.mark.parametrize(
    "notify",
    [
        {"webhook": "hooks.test/s3cret"},
        "https://hooks.test/s3cret",
        {"webhook:https://hooks.test/s3cret": None},
    ],
)
def test_a_bad_address_is_refused_and_not_shown(tmp_path, notify):
    said = Sandbox(tmp_path, sandbox_config(settings={"notify": notify})).run("validate", expect=2)
    assert "notify" in said.stderr
    assert "s3cret" not in said.stderr
