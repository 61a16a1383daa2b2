"""Full partitions, and a controller that is away."""

import subprocess

from support.program import wait_for
from support.slurm import SHARED, SlurmCluster, job_type


def test_a_full_partition(site):
    blocker = site.occupy("other", 4)
    cluster = SlurmCluster(
        site,
        "full",
        provider={"queue_patience_s": 3600},
        first=job_type({"partition": "other", "time": 20}, priority=1, boot_timeout_s=1),
        second=job_type({"partition": "main"}),
        endless=job_type(
            {"partition": "other", "time": "9:00:00"}, resources={"long": 1}, priority=-1
        ),
    )
    with cluster:
        cluster.run("request", "--cpus", 1)
        cluster.wait_for_text(
            "why", "queued (Resources, in the partition other), expected to start at"
        )
        [queued] = cluster.wait_for_nodes(1, "booting")

        cluster.run("request", "--clear")
        wait_for("the needless job to go", lambda: queued not in site.jobs(), interval=1)
        assert "Giving up" not in cluster.log()

        cluster.config["provider"]["queue_patience_s"] = 3
        cluster.save()
        cluster.run("request", "--cpus", 1)
        [moved] = cluster.wait_for_nodes(1)
        assert cluster.nodes("running")[0]["node_type"] == "second"
        wait_for("the slow job to go", lambda: list(site.jobs("-pother")) == [blocker], interval=1)
        assert moved in site.jobs()

        cluster.run("request", "--bundles", '[{"long": 1}]')
        # Slurm says PartitionConfig or PartitionTimeLimit, by which of its passes came last.
        cluster.wait_for_text("why", "can never run this job in the partition other (Partition")


def test_a_queued_head_comes_up_without_up(site):
    blocker = site.occupy("main", 8)
    cluster = SlurmCluster(site, "late")
    command = [SHARED / "autoscaler", "up", "-y", cluster.path]
    with subprocess.Popen(
        command, env=cluster.env, stderr=subprocess.PIPE, text=True, **cluster.as_user
    ) as up:
        assert any("is queued (Resources" in line for line in up.stderr)
        up.terminate()
    assert "is queued" in cluster.run("status", expect=1).stderr
    site.admin("scancel", blocker)
    wait_for("the daemon", lambda: cluster.run("status", expect=None).returncode == 0, interval=1)
    cluster.run("down", "-y")


def test_a_restart_of_the_controller(site):
    with SlurmCluster(site, "restart", cpu=job_type()) as cluster:
        cluster.run("request", "--cpus", 1)
        [worker] = cluster.wait_for_nodes(1)
        site.stop_controller()
        try:
            wait_for("the hold", lambda: "No node is removed until" in cluster.log())
            (cluster.state_dir / "request.json").unlink()
            assert "cannot list the instances" in cluster.wait_for_text("why", "due to go")
            assert "Draining" not in cluster.log()
        finally:
            site.start_controller()
        wait_for("the idle job to go", lambda: worker not in site.jobs(), interval=1)
        assert cluster.log().count("Launching") == 1
