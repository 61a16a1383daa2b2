"""`cluster-dump` of a cluster on this machine."""

import json
from pathlib import Path

from support.dump import dump

WEBHOOK = "http://127.0.0.1:9/services/s3cretpath"


def test_it_has_our_logs_and_state_and_no_secret(stopped, tmp_path):
    cluster = stopped
    cluster.config["notify"] = {"webhook": WEBHOOK}
    cluster.config["provider"]["api_token"] = "s3cret-token"
    cluster.save()
    cluster.up()
    (cluster.state_dir / "a b.log").write_text(f"{WEBHOOK} s3cret-token HF_TOKEN=s3cret-too kept\n")
    (cluster.state_dir / "quote.log").write_text('bad token="abc\nkept\n')
    (cluster.state_dir / "large.log").write_text(("." * 1023 + "\n") * 11000 + "the end\n")

    report, files = dump(cluster, tmp_path)
    assert report["problems"] == []
    assert Path(report["archive"]).stat().st_mode & 0o077 == 0
    assert "Scaling cluster test" in files["local_node/autoscaler/daemon.log"]
    assert json.loads(files["local_node/autoscaler/status.json"])["cluster_name"] == "test"
    assert json.loads(files["cluster-file.json"])["notify"] == {"webhook": "***"}
    assert files["local_node/autoscaler/a b.log"] == "*** *** HF_TOKEN=*** kept\n"
    assert files["local_node/autoscaler/quote.log"] == "bad token=***\nkept\n"
    assert "s3cret" not in "".join(files.values())
    assert files["local_node/autoscaler/large.log"].endswith("the end\n")
    assert "large.log: all but its last 10 MiB" in files["local_node/left-out.txt"]


def test_bad_input_leaves_nothing_behind(stopped, tmp_path):
    assert "cannot write" in stopped.run("cluster-dump", "-o", tmp_path / "no/a", expect=1).stderr
    before = set(tmp_path.iterdir())
    assert "SSH" in stopped.run("cluster-dump", "-o", tmp_path, "--host", "a", expect=2).stderr
    assert set(tmp_path.iterdir()) == before
