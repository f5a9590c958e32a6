"""Ports on loopback."""

import errno
import random
import socket

from lahjat.models import LahjatError

HOST = "127.0.0.1"

# Below the ports of outgoing connections, one of which could take the port while its server restarts.
_RANGE = range(20_000, 32_000)
_claimed: set[int] = set()


def _bind(port: int) -> None:
    socket.create_server((HOST, port)).close()


def free_port(preferred: int | None = None) -> int:
    """A port that nothing listens on, and that nothing else in this process has been given."""
    for port in [preferred, *random.SystemRandom().sample(_RANGE, 500)]:
        if port and port not in _claimed:
            try:
                _bind(port)
            except OSError:
                continue
            return claim_port(port)
    raise LahjatError(f"Found no free port on {HOST}. Check that the loopback interface is up.")


def claim_port(port: int | None) -> int:
    """Keep `free_port` from giving out this port. 0 or None stands for any free one."""
    if not port:
        return free_port()
    if not 0 < port < 2**16:
        raise LahjatError(f"{port} is not a port. Give 1 to 65535, or 0 for any free one.")
    _claimed.add(port)
    return port


def require_free(port: int, server: str) -> None:
    try:
        _bind(port)
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "that is not permitted"
        raise LahjatError(
            f"{server} cannot listen on port {port}: {cause}. Free it, or choose another port."
        ) from None
