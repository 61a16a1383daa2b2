"""A cluster's life, as its user sees it from the login node."""

import json

from support.fetch import fetch
from support.program import wait_for
from support.slurm import SHARED, SlurmCluster, job_type, load_ray

MIB = 1 << 20

REPORT = """
@ray.remote(num_gpus=1)
def look():
    return os.environ["CUDA_VISIBLE_DEVICES"], os.environ["GREETING"], os.getuid()

seen = ray.get(look.remote())
worker = next(node for node in ray.nodes() if "GPU" in node["Resources"])
print("REPORT", json.dumps([seen, worker["Resources"], worker["Labels"]]))
"""


def page_at(url):
    return fetch(url.split("/")[2], "/")[1]


def test_conformance(site):
    cluster = SlurmCluster(site, "rules", cpu=job_type())
    cluster.run("check-provider", "-y")
    wait_for("the jobs to end", lambda: not site.jobs())


def test_scales_up_and_down_and_is_run_from_the_login_node(site):
    odd = "it's $(touch pwned) `touch pwned`\n#SBATCH --hold"
    gpu = job_type(
        {
            "partition": "other",
            "cpus-per-task": 2,
            "mem": "1G",
            "gres": "gpu:1",
            "wckey": "$(touch pwned); x",
        },
        resources={odd: 1},
        labels={"team": "ml"},
    )
    settings = {"setup_commands": [load_ray(), "export GREETING='good day'"]}
    cluster = SlurmCluster(
        site, "life", provider={"dashboard": True}, settings=settings, **{"g p'u$x": gpu}
    )
    cluster.config["available_node_types"]["g p'u$x"]["labels"]["ray.io/node-group"] = "gpu"
    cluster.save()
    # As for a user who works inside another job, and has defaults for Slurm's commands.
    cluster.env |= {"SLURM_MEM_PER_NODE": "7000", "SQUEUE_PARTITION": "spare"}
    with cluster:
        report = cluster.up()
        assert report["steps"] == []
        assert report["gcs_address"].startswith(f"{site.hosts[0].ip}:")
        head = report["head"]["id"]
        assert site.jobs("--user=alice") == {head: "RUNNING"}
        assert site.hosts[0].pids("autoscaler daemon")

        output = cluster.run("submit", cluster.script(REPORT)).stdout
        seen, resources, labels = json.loads(output.partition("REPORT")[2].splitlines()[0])
        assert seen == ["0", "good day", 4001]
        assert (resources["CPU"], resources["GPU"], resources[odd]) == (2, 1, 1)
        assert resources["memory"] + resources["object_store_memory"] == 1024 * MIB
        assert labels["team"] == "ml"
        assert not list(SHARED.glob("alice/**/pwned"))
        wait_for("the idle job to be cancelled", lambda: list(site.jobs()) == [head], interval=1)

        done = cluster.run("exec", "hostname; pwd; cat; exit 3", stdin="piped\n", expect=3)
        assert done.stdout.split() == ["host1", str(cluster.folder), "piped"]
        cluster.run("exec", "--tmux", "sleep 1; echo $RAY_ADDRESS > later")
        later = cluster.folder / "later"
        wait_for(
            "the session",
            lambda: later.exists() and later.read_text().strip() == report["gcs_address"],
        )

        assert "life" in page_at(cluster.run("dashboard").stdout)
        assert "<html" in page_at(report["jobs_address"])
        assert report["jobs_address"] in cluster.run("dashboard", "--remote-port", 8265).stdout

        assert cluster.run("cost").stderr == ""
        assert "it is the head" in cluster.run("why").stdout

        first_daemon = cluster.daemon_pid()
        cluster.run("stop-daemon")
        assert not site.hosts[0].pids("autoscaler daemon")
        assert cluster.up()["steps"] == ["start the daemon"]
        assert cluster.daemon_pid() not in (None, first_daemon)
    wait_for("the jobs to end", lambda: not site.jobs())
    for host in site.hosts:
        assert host.run("pgrep -lu alice; ls -d /tmp/ray* 2>/dev/null; true") == ""


def test_a_failing_setup_command_is_shown(site):
    settings = {"head_setup_commands": ["echo no module named rey; false"]}
    cluster = SlurmCluster(site, "broken", settings=settings, cpu=job_type({"partition": "mian"}))
    refused = cluster.run("up", "-y", expect=1).stderr
    assert "no module named rey" in refused
    assert "cpu: Slurm would not run its job now" in refused
    assert "has no head" in cluster.run("status", expect=1).stderr
