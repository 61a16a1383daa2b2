import os

import pytest
from aws.moto_cloud import Proxy, reset_account, start_moto
from support.web import WebServer


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    server = start_moto(tmp_path_factory.mktemp("moto"))
    yield
    server.kill()
    server.wait()


@pytest.fixture
def new_account():
    reset_account()


@pytest.fixture(autouse=True)
def proxy(moto, monkeypatch, tmp_path):
    """Points everything that the test starts at a new proxy, and at none of the user's settings."""
    for name in list(os.environ):
        if name.startswith("AWS_") and name != "AWS_EC2_METADATA_DISABLED":
            monkeypatch.delenv(name)
    monkeypatch.setenv("AUTOSCALER_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("no_proxy", "*")
    proxy = Proxy()
    # On every address of the sealed network, so that test hosts reach it too.
    with WebServer(proxy.answer, "0.0.0.0") as server:
        proxy.port = server.port
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield proxy
