import pytest
from support.slurm import Site


@pytest.fixture(scope="session")
def whole_site():
    with Site() as site:
        yield site


@pytest.fixture
def site(whole_site):
    yield whole_site
    whole_site.cancel_everything()
