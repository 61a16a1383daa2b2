"""Ray's token authentication and mutual TLS."""

import secrets
import subprocess

from support.gpu_scenario import gpu_config, scale_up_and_drain
from support.ray_cluster import RayCluster


def test_token_authentication(tmp_path):
    token = secrets.token_hex(32)
    env = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
    with RayCluster(tmp_path, gpu_config(), env=env) as cluster:
        scale_up_and_drain(cluster, cluster.driver())

        refused = cluster.run("request", env={**cluster.env, "RAY_AUTH_TOKEN": "no"}, expect=1)
        assert "wants a valid token" in refused.stderr
        assert token not in cluster.log() + cluster.run("status", "--json").stdout


def test_a_head_that_turns_token_auth_on_by_itself(tmp_path):
    (tmp_path / "token").write_text(secrets.token_hex(32))
    env = {"RAY_AUTH_TOKEN_PATH": str(tmp_path / "token")}
    cluster = RayCluster(tmp_path, gpu_config(), env=env)
    # Ray 2.59 does this when it finds a token.
    newer_ray = tmp_path / "bin" / "ray"
    newer_ray.parent.mkdir()
    newer_ray.write_text(
        '#!/bin/bash\n[[ " $* " != *" --head "* ]] || export RAY_AUTH_MODE=token\n'
        f'exec {cluster.bin}/ray "$@"\n'
    )
    newer_ray.chmod(0o755)
    cluster.env["PATH"] = f"{newer_ray.parent}:{cluster.env['PATH']}"
    with cluster:
        driver = cluster.python()
        driver.run("import os; os.environ['RAY_AUTH_MODE'] = 'token'")
        driver.run("import ray; ray.init('auto')")
        scale_up_and_drain(cluster, driver)

        refused = cluster.run("request", env={**cluster.env, "RAY_AUTH_MODE": "disabled"}, expect=1)
        assert "wants a valid token" in refused.stderr


def test_mutual_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = "subjectAltName=DNS:localhost," + ",".join(f"IP:127.0.0.{n}" for n in range(1, 6))
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ray"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request, "-addext", names, *files], check=True, capture_output=True)
    env = {
        "RAY_USE_TLS": "1",
        "RAY_TLS_SERVER_KEY": str(key),
        "RAY_TLS_SERVER_CERT": str(certificate),
        "RAY_TLS_CA_CERT": str(certificate),
    }
    with RayCluster(tmp_path, gpu_config(), env=env) as cluster:
        scale_up_and_drain(cluster, cluster.driver())

        refused = cluster.run("request", env={**cluster.env, "RAY_USE_TLS": "0"}, expect=1)
        assert "RAY_USE_TLS" in refused.stderr
