"""The tarball, the .deb and `cmake --install`, used away from the checkout."""

import contextlib
import json
import os
import re
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
import zipfile
from pathlib import Path

import pytest
from support.paths import BUILD_DIR, SOURCE_DIR
from support.program import autoscaler, run
from support.web import WebServer

ONE_HEAD = """<DescribeInstancesResponse><reservationSet><item><instancesSet><item>
<instanceId>i-1</instanceId><instanceState><name>running</name></instanceState>
<privateIpAddress>10.0.0.7</privateIpAddress><tagSet>
<item><key>ray-cluster-name</key><value>default</value></item>
<item><key>ray-node-type</key><value>head</value></item>
</tagSet></item></instancesSet></item></reservationSet></DescribeInstancesResponse>"""
# The path of a relative link or image, without its anchor.
LINK = re.compile(r'(?:\]\(|src=")([^)"#:\n]+)(?=[)"#])')


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    """The tarball, in a folder whose name a library path could not hold."""
    folder = tmp_path_factory.mktemp("unpacked") / "a b:$c"
    folder.mkdir()
    run("tar", "-xf", packages[0], "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture
def empty_root(unpacked, tmp_path):
    shutil.copytree(unpacked, tmp_path / "root/opt")
    return tmp_path / "root"


def run_in(root, *arguments, **variables):
    variables |= {"HOME": "/", "AWS_EC2_METADATA_DISABLED": "true"}
    return run(shutil.which("chroot"), root, "/opt/bin/autoscaler", *arguments, env=variables)


@contextlib.contextmanager
def name_server():
    """Gives every name the address 127.0.0.1, which is also where a resolver asks by default."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            question = query[12 : query.index(0, 12) + 5]
            wants_ipv4 = question[-4:-2] == b"\0\1"
            header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, wants_ipv4, 0, 0, 0, 0])
            answer = bytes.fromhex("c00c 0001 0001 0000003c 0004") + socket.inet_aton("127.0.0.1")
            connection.sendto(header + question + answer * wants_ipv4, self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 53), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield
        server.shutdown()


def test_the_deb_holds_the_same_files(packages, unpacked, tmp_path):
    run("dpkg-deb", "--extract", packages[1], tmp_path)
    run("diff", "-r", tmp_path / "usr", unpacked)
    version = run("dpkg-deb", "--field", packages[1], "Version")
    assert run(tmp_path / "usr/bin/autoscaler", "--version") == f"autoscaler {version}"


def test_libraries_come_with_their_licences(unpacked):
    notices = unpacked / "share/doc/autoscaler/third-party"
    assert {"libc6.txt", "libcurl4.txt", "libcli11-dev.txt"} <= set(os.listdir(notices))
    assert "apt-get source glibc=" in (notices / "README").read_text()


def check_the_manual(prefix):
    """Every page is installed, and differs from the checkout's only in the paths of its links.
    Each link leads to the installed copy of what it leads to in the checkout."""
    manual, docs = prefix / "share/doc/autoscaler", SOURCE_DIR / "docs"
    copies = {page: manual / page.relative_to(docs) for page in docs.rglob("*.md")}
    copies |= {SOURCE_DIR / name: manual / name for name in ["README.md", "CHANGELOG.md"]}
    for page, copy in copies.items():
        written, installed = (each.read_text(encoding="utf-8") for each in (page, copy))
        assert LINK.sub("", installed) == LINK.sub("", written), copy
        for link, installed_link in zip(LINK.findall(written), LINK.findall(installed)):
            source = (page.parent / link).resolve()
            target = (copy.parent / installed_link).resolve()
            advice = f"{page}: add {link} to scripts/cmake/Install.cmake, or do not link to it"
            assert target.exists() and target.is_relative_to(prefix), advice
            if source in copies:
                assert target == copies[source]
            elif source.is_file():
                assert target.read_bytes() == source.read_bytes()
    assert (prefix / "share/autoscaler/configs/demo.yaml").is_file()


def test_links_resolve_in_the_tarball(unpacked):
    """The .deb holds the same files."""
    check_the_manual(unpacked)


def test_links_resolve_in_the_wheel(packages, tmp_path):
    with zipfile.ZipFile(packages[2]) as wheel:
        wheel.extractall(tmp_path)
    check_the_manual(tmp_path / "autoscaler/_package")


def test_links_resolve_after_cmake_install_over_an_earlier_one(tmp_path):
    for prefix in [tmp_path / "prefix", "prefix"]:
        install = ["--install", BUILD_DIR, "--prefix", prefix, "--component", "runtime"]
        run("cmake", *install, cwd=tmp_path)
        check_the_manual(tmp_path / "prefix")


def test_https_by_name_in_an_empty_root(empty_root, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=ec2.test"]
    run(*request, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    (empty_root / "cluster.yaml").write_text("provider: {type: aws, region: us-west-2}")

    with name_server(), WebServer(lambda _: (200, ONE_HEAD), tls=tls) as server:
        variables = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
        variables["AWS_ENDPOINT_URL"] = f"https://ec2.test:{server.port}"
        with open(empty_root / "opt/lib/autoscaler/authorities.pem", "a") as authorities:
            authorities.write(certificate.read_text())
        assert run_in(empty_root, "get-head-ip", "/cluster.yaml", **variables) == "10.0.0.7\n"


def test_grpc_by_name_in_an_empty_root(unpacked, empty_root, tmp_path):
    serve = [unpacked / "bin/autoscaler", "sandbox", "serve", tmp_path / "gcs"]
    with name_server(), subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as gcs:
        try:
            port = gcs.stdout.readline().strip().split(":")[1]
            inspect = ["sandbox", "inspect", "--json", "--address", f"head.test:{port}"]
            assert json.loads(run_in(empty_root, *inspect))["workers"] == 0
        finally:
            gcs.terminate()


def test_a_linked_package_bundles_itself_unchanged(unpacked, tmp_path):
    (tmp_path / "autoscaler").symlink_to(unpacked / "bin/autoscaler")
    run("autoscaler", "bundle", tmp_path / "copy", env={"PATH": str(tmp_path)})
    for part in ["bin", "lib/autoscaler"]:
        run("diff", "-r", tmp_path / "copy" / part, unpacked / part)


def test_the_demo_runs_from_the_package(unpacked):
    run(SOURCE_DIR / "scripts/demo", unpacked / "bin/autoscaler")


def test_the_demo_runs_after_cmake_install(tmp_path):
    run("cmake", "--install", BUILD_DIR, "--prefix", tmp_path, "--component", "runtime")
    run(SOURCE_DIR / "scripts/demo", tmp_path / "bin/autoscaler")


def test_systemd_accepts_the_unit(unpacked, tmp_path):
    unit = shutil.copy(unpacked / "lib/systemd/system/autoscaler@.service", tmp_path)
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, check=True)
    assert Path(unit).stem.encode() not in checked.stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("get-", ["get-head-ip", "get-worker-ips"]),
        ("--v", ["--version"]),
        ("up cluster.yaml --dry", ["--dry-run"]),
        ("up clus", []),
        ("sandbox ins", ["inspect"]),
        ("up --log-color t", ["true"]),
        ("supervi", []),
    ],
)
def test_completion(unpacked, line, offered):
    script = unpacked / "share/bash-completion/completions/autoscaler"
    assert script.read_text() == autoscaler("completion", "bash").stdout
    complete = (
        'source "$0"; COMP_WORDS=(autoscaler "$@"); COMP_CWORD=$#; _autoscaler; '
        "echo ${COMPREPLY[*]}"
    )
    assert run("bash", "-c", complete, script, *line.split()).split() == offered
