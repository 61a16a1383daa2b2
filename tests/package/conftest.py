import pytest
from support.paths import BUILD_DIR, SOURCE_DIR
from support.program import run


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """The tarball, the .deb and the wheel."""
    out = tmp_path_factory.mktemp("dist")
    return run(SOURCE_DIR / "scripts/package", BUILD_DIR, out).splitlines()
