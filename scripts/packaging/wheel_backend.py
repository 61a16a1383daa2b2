"""Makes the wheel, with the standard library alone.

For pip, this is the build backend of the checkout. For scripts/package, it is a program:
wheel_backend.py PACKAGE_DIR VERSION OUT_DIR wraps an unpacked tarball, and prints the wheel's path.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import shlex
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
METADATA = """Metadata-Version: 2.1
Name: autoscaler
Version: {version}
Summary: Launches and scales Ray clusters, from the cluster files that Ray reads
Requires-Python: >=3.9
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

{readme}"""


def files_in(folder: Path, prefix: str) -> Iterator[tuple[str, bytes, int]]:
    """The name in the wheel, the contents and the mode of each."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
            yield f"{prefix}/{path.relative_to(folder)}", path.read_bytes(), mode


def write_wheel(package: Path, version: str, out: Path) -> Path:
    # The package brings its own C library, so it runs under glibc and musl alike.
    platforms = [f"{name}_{platform.machine()}" for name in ("manylinux2014", "musllinux_1_1")]
    info = f"autoscaler-{version}.dist-info"
    readme = (SOURCE_DIR / "README.md").read_text(encoding="utf-8")
    tags = "".join(f"Tag: py3-none-{name}\n" for name in platforms)
    texts = {
        "METADATA": METADATA.format(version=version, readme=readme),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: autoscaler\nRoot-Is-Purelib: false\n{tags}",
        "entry_points.txt": "[console_scripts]\nautoscaler = autoscaler.__main__:main\n",
    }
    files = [
        *files_in(SOURCE_DIR / "python/autoscaler", "autoscaler"),
        *files_in(package, "autoscaler/_package"),
        *((f"{info}/{name}", text.encode(), 0o644) for name, text in texts.items()),
    ]
    record = ""
    for name, contents, _ in files:
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(contents)}\n"
    files.append((f"{info}/RECORD", f"{record}{info}/RECORD,,\n".encode(), 0o644))

    wheel = out / f"autoscaler-{version}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, contents, mode in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | mode) << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return wheel


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Builds the program as scripts/build does, with the options in $CMAKE_ARGS."""
    options = shlex.split(os.environ.get("CMAKE_ARGS", ""))
    subprocess.run([SOURCE_DIR / "scripts/build", *options], check=True)
    with tempfile.TemporaryDirectory(dir=wheel_directory) as out:
        subprocess.run([SOURCE_DIR / "scripts/package", SOURCE_DIR / "build", out], check=True)
        (wheel,) = Path(out).glob("*.whl")
        wheel.replace(Path(wheel_directory, wheel.name))
    return wheel.name


if __name__ == "__main__":
    print(write_wheel(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
