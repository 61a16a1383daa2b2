"""Hosts that are shared, and a head on the login node."""

from support.cluster import running_processes
from support.program import wait_for
from support.slurm import OLD_RAY, SlurmCluster, job_type, load_ray

COUNT = "print('CPUs', ray.cluster_resources()['CPU'])"


def test_two_users_clusters_of_one_name_on_one_host(site):
    with SlurmCluster(site, "same", cpu=job_type(min_workers=2)) as alices:
        with SlurmCluster(site, "same", user="bob", cpu=job_type(min_workers=1)) as bobs:
            workers = alices.wait_for_nodes(2)
            bobs.wait_for_nodes(1)
            assert len(site.jobs("--nodelist=host1")) == 5
            assert "CPUs 1.0" in bobs.run("submit", bobs.script(COUNT)).stdout

            address = alices.json("get-head-ip")["gcs_address"]
            assert (
                "wants a valid token" in bobs.run("request", "--address", address, expect=1).stderr
            )
        wait_for("Bob's jobs to end", lambda: not site.jobs("--user=bob"))
        assert "CPUs 2.0" in alices.run("submit", alices.script(COUNT)).stdout
        assert alices.wait_for_nodes(2) == workers


def test_a_head_on_the_login_node_with_a_ray_that_has_no_tokens(site):
    cluster = SlurmCluster(
        site,
        "login",
        provider={"head": "login_node"},
        settings={"setup_commands": [load_ray(OLD_RAY)]},
        cpu=job_type(min_workers=1),
    )
    said = cluster.run("up", "-y").stderr
    with cluster:
        assert "anyone who can reach the head" in said
        assert cluster.wait_for_nodes(1) == list(site.jobs())
        assert "CPUs 1.0" in cluster.run("submit", cluster.script(COUNT)).stdout
    wait_for("the jobs to end", lambda: not site.jobs())
    wait_for(
        "the head to end",
        lambda: (
            not any("/srv/" in words and "ray" in words for words in running_processes().values())
        ),
    )
