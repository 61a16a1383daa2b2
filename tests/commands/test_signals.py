"""Stopping the daemon on a kernel, or under a filter, that has no pidfd_send_signal."""

import ctypes
import errno
import struct

import pytest
from support.cluster import running_processes
from support.program import wait_for

# The same on every architecture.
PIDFD_SEND_SIGNAL = 424


def refuse_pidfd_send_signal(error):
    """Gives this process, and all that it starts, a seccomp filter. See seccomp(2)."""
    load, jump_if_equal, give = 0x20, 0x15, 0x06
    fail, allow = 0x00050000, 0x7FFF0000
    steps = [
        (load, 0, 0, 0),
        (jump_if_equal, 0, 1, PIDFD_SEND_SIGNAL),
        (give, 0, 0, fail | error),
        (give, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    set_no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    assert libc.prctl(set_no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert libc.prctl(set_seccomp, ctypes.c_ulong(filter_mode), program) == 0
    assert libc.syscall(PIDFD_SEND_SIGNAL, -1, 0, None, 0) == -1
    assert ctypes.get_errno() == error


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.EPERM], ids=["missing", "refused"])
def test_the_daemon_stops_without_pidfd_send_signal(cluster, error):
    daemon = cluster.daemon_pid()
    cluster.run("stop-daemon", preexec_fn=lambda: refuse_pidfd_send_signal(error))
    wait_for("the daemon to exit", lambda: daemon not in running_processes())
    assert not any(" supervise " in command for command in running_processes().values())
