"""SSH ports, and when a host's key is kept. With a stand-in for Ray."""

import os
import subprocess

from support.program import autoscaler, wait_for
from support.ssh_cluster import lines_of, raylets

NOTE_PORT = "echo ${SSH_CONNECTION##* } >port"


def test_a_hosts_own_port_wins_over_that_of_auth(make_cluster):
    cluster = make_cluster(workers=2, setup_commands=[NOTE_PORT])
    hosts = head, own, common = [cluster.head, *cluster.worker_hosts]
    for host, port in zip(hosts, (2201, 2202, 2222), strict=True):
        host.move_sshd(port)
    cluster.config["auth"]["ssh_port"] = 2222
    cluster.config["provider"] |= {
        "head_ip": f"{head.ip}:2201",
        "worker_ips": [f"{own.ip}:2202", common.ip],
    }
    cluster.change(file_mounts={"copied": str(cluster.path)})
    cluster.up()
    cluster.wait_for_workers(2)
    assert [lines_of(host.home / "port") for host in hosts] == [["2201"], ["2202"], ["2222"]]
    assert all((host.home / "copied").exists() for host in hosts)
    assert cluster.run("get-head-ip").stdout == f"{head.ip}\n"
    assert cluster.joined_ips() == {own.ip, common.ip}
    assert cluster.up()["steps"] == []

    cluster.run("down", "-y")
    assert not any(map(raylets, hosts))


def test_a_jump_through_the_head_uses_the_port_of_each_hop(make_cluster):
    cluster = make_cluster(workers=1, head_addresses=["10.99.0.50", "192.0.2.50"])
    head, (worker,) = cluster.head, cluster.worker_hosts
    head.move_sshd(2201)
    worker.move_sshd(2202)
    cluster.config["provider"] |= {
        "external_head_ip": "192.0.2.50:2201",
        "worker_ips": [f"{worker.ip}:2202"],
    }
    cluster.save()
    for address in (head.ip, worker.ip):
        subprocess.run(["ip", "route", "delete", address], check=True)
    cluster.up()
    cluster.wait_for_workers(1)
    assert cluster.run("get-head-ip").stdout == "192.0.2.50\n"
    cluster.run("down", "-y")
    assert not raylets(worker)


def test_only_a_login_that_works_pins_the_host_key(make_cluster):
    cluster = make_cluster()
    head, pins = cluster.head, cluster.state_dir / "host-keys"
    authorized = head.home / ".ssh" / "authorized_keys"
    public_key = authorized.read_text()
    authorized.unlink()
    assert "Permission denied" in cluster.run("up", "-y", expect=1).stderr
    assert list(pins.iterdir()) == []

    # As when cloud-init replaces the image's host key and then lets the user in.
    head.power_off()
    head.replace_host_key()
    head.authorize(public_key)
    head.power_on()
    cluster.up()
    host_key = (head.disk / "etc" / "host_key.pub").read_text().split()[1]
    (pin,) = pins.iterdir()
    assert host_key in pin.read_text()

    # The connection that `up` opened is still there, and shows no key to a later call.
    pin.unlink()
    cluster.run("exec", "true")
    assert host_key in pin.read_text()


def test_a_busy_host_that_is_listed_anew_with_its_port_is_not_started_again(make_cluster):
    cluster = make_cluster(workers=2)
    busy, spare = cluster.worker_hosts
    cluster.config["provider"]["worker_ips"] = [busy.ip]
    cluster.save()
    cluster.up()
    cluster.wait_for_workers(1)
    work = ["--address", f"{cluster.head.ip}:6379", "--actors", 2, "--wait"]
    autoscaler("sandbox", "submit", *work)
    before = raylets(busy)
    cluster.config["provider"]["worker_ips"] = [f"{busy.ip}:22", spare.ip]
    cluster.save()
    cluster.up()
    wait_for("the spare host", lambda: spare.ip in cluster.joined_ips())
    assert f"is still in use as {busy.ip}" in cluster.log()
    assert raylets(busy) == before


def test_down_needs_no_socket_and_no_copy_of_the_host_table(make_cluster):
    cluster = make_cluster(workers=1)
    cluster.up()
    cluster.wait_for_workers(1)
    (table,) = cluster.path.parent.glob("ray/*.state")
    table.write_text("{")
    sockets = f"/tmp/autoscaler-ssh-{os.geteuid()}"
    subprocess.run(["mount", "-t", "tmpfs", "-o", "ro,mode=700", "tmpfs", sockets], check=True)
    try:
        cluster.run("down", "-y")
    finally:
        subprocess.run(["umount", "--lazy", sockets], check=True)
    assert not any(map(raylets, [cluster.head, *cluster.worker_hosts]))
