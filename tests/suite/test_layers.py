"""The lint that keeps providers' names in their own folders."""

import shutil
import subprocess
import sys

from support.paths import SOURCE_DIR


def test_a_providers_name_is_refused_outside_its_folder(tmp_path):
    for name in ("docs", "include", "providers", "scripts", "src"):
        shutil.copytree(SOURCE_DIR / name, tmp_path / name)
    (tmp_path / "src/launcher/special.cc").write_text('bool IsEc2() { return type == "aws"; }\n')
    command = [sys.executable, tmp_path / "scripts/checks/layers.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr == 'src/launcher/special.cc: "aws" is for aws/descriptor.cc\n'
