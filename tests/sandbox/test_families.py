"""A family under a live daemon, as an operator sees it."""

from support.catalog import family_config
from support.fetch import fetch
from support.program import wait_for
from support.sandbox import Sandbox


def offerings_in_use(cluster):
    return [node["offering"] for node in cluster.joined_workers()]


def test_every_view_says_what_a_node_is_and_what_is_backed_off(tmp_path):
    with Sandbox(tmp_path, family_config(tmp_path)) as cluster:
        cluster.run("sandbox market", "--type", "any", "--offering", "*/a/spot", "--capacity", 0)
        cluster.submit("--wait", actors=1)
        wait_for("the worker", lambda: offerings_in_use(cluster) == ["c.large/b/spot"])
        listed = {one["id"]: one for one in cluster.json("offerings")["offerings"]["any"]}
        assert [id_ for id_, one in listed.items() if one["back_off"]] == ["c.large/a/spot"]
        assert listed["c.large/b/spot"]["nodes"] == 1
        assert listed["g.large/a/on_demand"]["price_per_gpu_hour"] == 0.6
        assert "no capacity" in cluster.run("offerings").stdout
        page = fetch(cluster.status()["daemon"]["page_address"], "/")[1]
        for text in (cluster.run("status").stdout, cluster.run("why").stdout, page):
            assert "any: c.large/b/spot" in " ".join(text.split())


def test_a_narrower_family_replaces_idle_nodes_and_ends_no_work(tmp_path):
    config = family_config(tmp_path, idle_seconds=10, markets=["on_demand"], min_workers=1)
    with Sandbox(tmp_path, config) as cluster:
        job = cluster.submit("--wait", actors=1)
        wait_for("a busy worker", lambda: any(n["work"] for n in cluster.joined_workers()))
        cluster.config["available_node_types"]["any"]["min_memory_gib"] = 16
        cluster.save()
        assert "replace 1 outdated worker" in cluster.up()["steps"][-1]
        wait_for("the edit", lambda: cluster.joined_workers()[0].get("outdated"))
        assert cluster.counts()["work"]["interrupted"] == 0
        cluster.run("sandbox cancel", "--job", job)
        wait_for("the roll-out", lambda: offerings_in_use(cluster) == ["m.large/a/on_demand"])


def test_nodes_stay_when_the_catalog_and_the_state_are_lost(tmp_path):
    with Sandbox(tmp_path, family_config(tmp_path, min_workers=2)) as cluster:
        cluster.wait_for_workers(2)
        before = cluster.joined_workers()
        cluster.run("stop-daemon", "--here", "--forget")
        (tmp_path / "catalog.tsv").unlink()
        assert "catalog.tsv" in cluster.run("up", "-y", expect=2).stderr
        cluster.run("start-daemon")
        wait_for("the problem", lambda: "has not listed" in str(cluster.json("why")["problems"]))
        cluster.wait_for_workers(2)
        kept = ("instance_id", "offering", "price_per_hour")
        assert [[node[key] for key in kept] for node in cluster.joined_workers()] == [
            [node[key] for key in kept] for node in before
        ]


def test_a_smaller_request_gets_a_smaller_machine(tmp_path):
    config = family_config(tmp_path, idle_seconds=2, markets=["on_demand"])
    with Sandbox(tmp_path, config) as cluster:
        cluster.run("request", "--bundles", '[{"CPU": 16}]')
        wait_for("the large one", lambda: offerings_in_use(cluster) == ["c.huge/a/on_demand"])
        cluster.run("request", "--cpus", 3)
        wait_for("the small one", lambda: offerings_in_use(cluster) == ["c.large/a/on_demand"])


def test_a_budget_that_holds_the_minimum_back_is_named(tmp_path):
    settings = {"max_price_per_hour": 0.35}
    config = family_config(tmp_path, settings=settings, markets=["on_demand"], min_workers=5)
    with Sandbox(tmp_path, config) as cluster:
        wait_for("the problem", lambda: "has 2 of its 5" in str(cluster.json("why")["problems"]))
