"""Runs one cluster of each kind with the program under test, and keeps what it stored."""

import shutil
import sys
import tempfile
from pathlib import Path

from upgrade.record import aws, bridge, kuberay, local, process
from upgrade.sample import Sample

RECORDERS = {"aws": aws, "bridge": bridge, "kuberay": kuberay, "local": local, "process": process}

release, *names = sys.argv[1:]
for name in names or RECORDERS:
    print("Recording", name, flush=True)
    sample = Sample(name, Path(tempfile.mkdtemp(dir=Path.home())), Path(release))
    shutil.rmtree(sample.folder, ignore_errors=True)
    RECORDERS[name].record(sample)
