"""The example and public cluster files, and what `validate` says of them."""

import csv
import json

from support.paths import SOURCE_DIR, shared
from support.program import autoscaler

EXAMPLES = sorted((SOURCE_DIR / "configs").glob("*.yaml"))


def public_files():
    """Each public file, with its row of SOURCES.tsv."""
    folder = shared("cluster-configs")
    with open(folder / "SOURCES.tsv", encoding="utf-8") as table:
        return {folder / row["file"]: row for row in csv.DictReader(table, delimiter="\t")}


def verdicts(paths):
    done = autoscaler("validate", "--json", "--show-secrets", *paths, expect=None)
    results = [json.loads(line) for line in done.stdout.split("\n")[:-1]]
    assert done.returncode == (0 if all(result["valid"] for result in results) else 2), done.stderr
    return dict(zip(paths, results, strict=True))
