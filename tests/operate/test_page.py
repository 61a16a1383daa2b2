import json
import os
import re
import subprocess
from html.parser import HTMLParser

from support.cluster import node_type
from support.fetch import fetch
from support.program import wait_for

HOSTILE_TYPE = "<script>document.title='owned'</script>"
HOSTILE_LABEL = '"><img src=x onerror=alert(1)>'


class Document(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.text += text


def in_chromium(url, profile):
    """The page as the browser has built it."""
    quiet = ["background-networking", "component-update", "sync", "gpu", "quic"]
    command = ["chromium", "--headless", "--no-first-run", f"--user-data-dir={profile}"]
    command += [f"--disable-{what}" for what in quiet]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*command, "--dump-dom", url], capture_output=True, text=True, timeout=180, check=True
    )
    return Document(done.stdout)


def test_the_page_shows_the_cluster_and_hostile_names_stay_text(make_cluster, tmp_path):
    cluster = make_cluster(**{HOSTILE_TYPE: node_type({"CPU": 4, "<b>": 1}, price_per_hour=0.5)})
    cluster.run("sandbox submit", "--actors", 6, "--wait")
    selector = json.dumps({HOSTILE_LABEL: "</dd>"})
    cluster.run("sandbox submit", "--actors", 1, "--label-selector", selector)
    cluster.wait_for_workers(2)
    wait_for("the infeasible actor", lambda: cluster.status()["unplaced"])

    page = in_chromium(cluster.run("dashboard").stdout.strip(), tmp_path / "profile")
    for text in (HOSTILE_TYPE, HOSTILE_LABEL, "$1.00", "busy, using {CPU: 4}", "Launching 2"):
        assert text in page.text
    assert page.tags.count("svg") == 3
    assert {"script", "img", "link"}.isdisjoint(page.tags)
    assert {"src", "href", "onerror"}.isdisjoint(page.attributes)


def test_it_lists_every_node_and_keeps_the_past_across_a_restart(make_cluster):
    cluster = make_cluster(
        cpu=node_type({"CPU": 1}, max_workers=8, price_per_hour=36),
        gpu=node_type({"GPU": 1}, max_workers=1, price_per_hour=1),
    )
    cluster.run("sandbox market", "--type", "gpu", "--capacity", 0)
    job = cluster.json("sandbox submit", "--actors", 1, "--resources", '{"GPU": 1}')["job"]
    failures = wait_for("a failure", lambda: cluster.status()["failures"])
    cluster.run("sandbox cancel", "--job", job)
    cluster.run("sandbox submit", "--actors", 8, "--wait")

    def page():
        return fetch(cluster.status()["daemon"]["page_address"], "/")[1]

    def node_rows():
        return page().partition("All nodes (9)")[2].partition("</table>")[0].split("<tr>")[2:]

    wait_for("the work's names", lambda: sum("of job" in row for row in node_rows()) == 8)
    for node, row in zip(cluster.status()["nodes"], node_rows(), strict=True):
        assert node["instance_id"] in row and node["ip"] in row

    def points_of_the_nodes_chart():
        return re.search(r'<path [^>]* d="([^"]*)"', page())[1].count("V")

    assert points_of_the_nodes_chart() > 0
    cluster.run("stop-daemon")
    cluster.up()
    assert points_of_the_nodes_chart() > 0
    assert cluster.status()["failures"][0] == failures[0]
    text = Document(page()).text
    assert failures[0]["message"] in text.partition("Recent failures")[2]
    assert cluster.json("cost")["by_day"][0]["day"] in text.partition("Cost by day")[2]


def test_it_is_read_only_on_loopback_and_refuses_foreign_hosts(make_cluster):
    address = make_cluster().status()["daemon"]["page_address"]
    assert address == "127.0.0.1:44218"
    assert fetch("127.0.0.9:44218", "/")[0] is None
    assert fetch(address, "/", Host="localhost:9000")[0] == 200
    assert json.loads(fetch(address, "/status.json")[1])["cluster_name"] == "test"
    for path in ("/", "/status.json"):
        assert fetch(address, path, Host="localhost.example.com:44218")[0] == 403
    assert fetch(address, "/", method="POST")[0] == 405
    assert fetch(address, "/state.json")[0] == 404


def test_it_listens_where_it_is_told(make_cluster):
    cluster = make_cluster(env={"AUTOSCALER_PAGE_ADDRESS": "0.0.0.0:9100"})
    assert fetch("127.0.0.9:9100", "/")[0] == 200
    assert fetch("127.0.0.9:9100", "/", Host="example.com")[0] == 403
    cluster.run("stop-daemon")
    assert "HOST:PORT" in cluster.run("daemon", "--page-address", "9100", expect=2).stderr
