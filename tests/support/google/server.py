"""Serves a Project under Google's own host names, so that its client needs no change.

The names exist only in the sealed test's /etc/hosts, and lead to this server.
"""

import json
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from support.google.discovery import Api
from support.google.project import METHODS, ApiError
from support.paths import env_bin

TOKEN = "stand-in-token"


class GoogleServer(ThreadingHTTPServer):
    """A context manager. Clients must have HTTPLIB2_CA_CERTS name the file `certificate`.

    `faults` lists each request or reply that departed from the discovery documents.
    """

    def __init__(self, project, folder):
        super().__init__(("0.0.0.0", 443), _Handler)
        names = ["cloudresourcemanager.v1", "compute.v1", "iam.v1", "tpu.v2alpha1"]
        self.apis = {api.host: api for api in map(Api, names)}
        self.project = project
        self.faults = []
        self.certificate = folder / "google.pem"
        self._hosts_file = folder / "hosts"
        key = folder / "google.key"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in"
        options = ["-addext", "subjectAltName=DNS:*.googleapis.com"]
        outputs = ["-keyout", key, "-out", self.certificate]
        openssl = env_bin("ray-clouds") / "openssl"
        subprocess.run(
            [openssl, *request.split(), *options, *outputs], check=True, capture_output=True
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def hosts_line(self, address):
        return f"{address} www.googleapis.com {' '.join(self.apis)}\n"

    def __enter__(self):
        self._hosts_file.write_text("127.0.0.1 localhost\n" + self.hosts_line("127.0.0.1"))
        subprocess.run(["mount", "--bind", self._hosts_file, "/etc/hosts"], check=True)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        subprocess.run(["umount", "/etc/hosts"], check=True)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            status, reply = 200, self._call()
        except ApiError as error:
            status, reply = error.code, {"error": error.body}
        text = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_DELETE = do_PATCH = do_POST = do_GET

    def log_message(self, *_):
        pass

    def _call(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        url = urlsplit(self.path)
        # Version 1 of the client ships no documents, and asks for them here.
        if asked := re.fullmatch(r"/discovery/v1/apis/(\w+)/v1/rest", url.path):
            return self.server.apis[f"{asked[1]}.googleapis.com"].document
        api = self.server.apis[self.headers["Host"]]
        if url.path == "/$discovery/rest":
            return api.document
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            raise ApiError(401, "authError", "Request had invalid authentication credentials.")
        method, path_values = api.route(self.command, url.path, METHODS)
        self._insist([] if method else ["the stand-in has no such method"])
        query = dict(parse_qsl(url.query))
        self._insist(
            [f"no parameter {key}" for key in query if not api.knows_parameter(method, key)]
        )
        self._insist(list(api.problems(body, method["request"])) if "request" in method else [])
        reply = self.server.project.call(method["id"], path_values, query, body)
        self._insist(list(api.problems(reply, method["response"], "reply")))
        return reply

    def _insist(self, problems):
        if problems:
            self.server.faults.append(f"{self.command} {self.path}: {problems}")
            raise ApiError(400, "invalid", "; ".join(problems))
