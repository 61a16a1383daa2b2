"""The files that a release left of one cluster. scripts/record-release makes them.

They are kept as the release wrote them, but for the placeholders below.
"""

import hashlib
import json
import re
import shutil
import time
from pathlib import Path

from support.program import autoscaler

RELEASE = Path(__file__).with_name("3df608c")

_NOT_KEPT = shutil.ignore_patterns("*.lock", "*.log", "*.turn", "*.sock", "events.jsonl")
# Backoffs and drains end this much later than they would have, so that none ends during a test.
_POSTPONEMENT_US = 3600 * 10**6


def _placeholders(work_dir):
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return {"@WORK_DIR@": str(work_dir), "@BOOT_ID@": boot_id}


def _files(path):
    return [path] if path.is_file() else [each for each in path.rglob("*") if each.is_file()]


def _copy(source, target, replacements):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=_NOT_KEPT, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)
    for file in _files(target):
        text = file.read_text()
        for old, new in replacements:
            text = text.replace(old, new)
        file.write_text(text)


def _sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Sample:
    """`work_dir` is the folder that holds the cluster file while the cluster runs."""

    def __init__(self, name, work_dir, release=RELEASE):
        self.folder = release / name
        self.work_dir = work_dir
        # How much later than recorded restore_state makes everything happen.
        self.delay_s = 0

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def write(self, name, value):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(json.dumps(value, indent=1) + "\n")

    def save(self, name, source):
        """Keeps a file or a folder."""
        hidden = [(value, key) for key, value in _placeholders(self.work_dir).items()]
        _copy(source, self.folder / name, hidden)

    def restore(self, name, target):
        _copy(self.folder / name, target, _placeholders(self.work_dir).items())

    def restore_state(self, state_dir, gcs_address):
        """Restores the state folder as if its daemon had served this GCS until a moment ago."""
        self.restore("state", state_dir)
        status = self.read("state/status.json")
        self.delay_s = int(time.time() - status["updated_at"])
        for price in state_dir.glob("aws-prices/*"):
            later = re.sub(
                r'(?<="fetched":)\d+', lambda s: str(int(s[0]) + self.delay_s), price.read_text()
            )
            price.write_text(later)

        def delayed(field):
            is_deadline = field["name"] in ("until", "drain_deadline")
            micros = int(field["micros"]) + self.delay_s * 10**6 + is_deadline * _POSTPONEMENT_US
            return f'"{field["name"]}_us":{micros}'

        text = (state_dir / "state.json").read_text()
        records = re.search(r'"records":(.*)}$', text)[1]
        assert _sha256(records) == json.loads(text)["sha256"], "the sample has been edited"
        moved = re.sub(r'"(?P<name>\w+)_us":(?P<micros>\d+)', delayed, records)
        moved = moved.replace(status["gcs"]["session_name"], self._session_name(gcs_address))
        text = text.replace(records, moved).replace(_sha256(records), _sha256(moved))
        (state_dir / "state.json").write_text(text)

    def _session_name(self, gcs_address):
        snapshot = self.work_dir / "snapshot.json"
        cluster_file = self.work_dir / "any.yaml"
        cluster_file.write_text("cluster_name: any")
        autoscaler("plan", cluster_file, "--address", gcs_address, "--save-state", snapshot)
        return json.loads(snapshot.read_text())["cluster_session_name"]
