"""Jobs that Slurm, or someone else, ends."""

from support.program import wait_for
from support.slurm import SlurmCluster, job_type


def test_a_job_near_its_time_limit_is_replaced_and_then_drained(site):
    with SlurmCluster(site, "limit", cpu=job_type({"time": 2})) as cluster:
        cluster.hold(num_cpus=1)
        [old] = cluster.wait_for_nodes(1)
        wait_for("the drain", lambda: "Draining" in cluster.log(), interval=1)
        [new] = cluster.wait_for_nodes(1, excluding=[old])
        log = cluster.log()
        assert log.index(f"Node {new} ") < log.index(f"Draining {old} ")
        assert "its time limit ends at" in cluster.nodes("draining")[0]["reason"]
        assert site.jobs()[old] == "RUNNING"


def test_preemption_and_scancel(site):
    cheap = job_type({"partition": "spare", "time": 30}, priority=1)
    with SlurmCluster(site, "ended", cheap=cheap, safe=job_type()) as cluster:
        cluster.hold(num_cpus=1)
        [preempted] = cluster.wait_for_nodes(1)
        site.occupy("other", 4)
        [replacement] = cluster.wait_for_nodes(1, excluding=[preempted])
        [draining] = cluster.nodes("draining")
        assert draining["instance_id"] == preempted
        assert "Slurm preempts its job" in draining["reason"]

        site.hosts[0].run("kill -KILL $(pgrep -u alice -f 'log_[m]onitor.py')")
        site.admin("scancel", preempted, replacement)
        cluster.wait_for_nodes(1, excluding=[preempted, replacement])

        cluster.config["available_node_types"]["cheap"]["min_workers"] = 1
        cluster.save()
        wait_for("a queued worker", lambda: site.jobs("--user=alice", "--states=PENDING"))
        site.admin("scancel", cluster.up()["head"]["id"])
        wait_for("all jobs to follow the head", lambda: not site.jobs("--user=alice"))
        assert site.hosts[0].run("pgrep -lu alice; true") == ""
