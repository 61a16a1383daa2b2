"""A real kube-apiserver and etcd, with RBAC on, and an administrator's client for them."""

import http.client
import json
import secrets
import ssl
import subprocess
from pathlib import Path

from support.paths import env_bin
from support.program import wait_for

PORT = 6443
OWN_CRD = Path(__file__).with_name("crd.yaml")
JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


class ApiServer:
    def __init__(self, folder, crd=OWN_CRD):
        self.folder = folder
        self.authority = folder / "certs/apiserver.crt"
        self.token = secrets.token_hex(16)
        (folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", folder / "accounts.key", "2048"], check=True)
        self.etcd = self._spawn("etcd", f"--data-dir={folder}/etcd")
        self.start()
        crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        self.call("POST", crds, crd.read_bytes(), "application/yaml")
        self._wait_for("/apis/ray.io/v1/rayclusters")

    def start(self):
        self.server = self._spawn(
            env_bin("kubernetes") / "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            f"--cert-dir={self.folder}/certs",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={PORT}",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--authorization-mode=RBAC",
            f"--token-auth-file={self.folder}/tokens.csv",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.folder}/accounts.key",
            f"--service-account-signing-key-file={self.folder}/accounts.key",
            # No controller is here to give each namespace its default account.
            "--disable-admission-plugins=ServiceAccount",
        )
        self._wait_for("/readyz")

    def stop(self):
        self.server.kill()
        self.server.wait()

    def close(self):
        self.stop()
        self.etcd.kill()
        self.etcd.wait()

    def call(self, method, path, body=None, content_type="application/json"):
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body)
        context = ssl.create_default_context(cafile=self.authority)
        connection = http.client.HTTPSConnection("127.0.0.1", PORT, context=context, timeout=120)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        reply = json.loads(text) if text.startswith("{") else {"message": text}
        if response.status >= 300:
            raise ApiError(response.status, reply["message"])
        return reply

    def _spawn(self, *command):
        with open(self.folder / f"{Path(command[0]).name}.log", "a") as log:
            return subprocess.Popen(command, stdout=log, stderr=log)

    def _wait_for(self, path):
        def answers():
            assert self.server.poll() is None, (self.folder / "kube-apiserver.log").read_text()
            try:
                return self.call("GET", path)
            except (OSError, ApiError):
                return None

        wait_for(path, answers)
