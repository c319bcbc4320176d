"""Choosing the address at which the nodes reach the driver."""

import socket
from collections import Counter
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from distributed.utils import get_ip_interface

from cvicube.execution import slurm_commands as slurm
from cvicube.execution.profile import Profile

_NODES_TRIED = 8
_ADVICE = "set `interface` in the profile to a network that this machine shares with the nodes; `ip address` lists them"


def scheduler_address(profile: Profile) -> dict[str, Any]:
    """Return the scheduler's options with a host that the nodes can reach, or raise why there is none.

    Unless the profile names one, it is this machine's end of the route to the nodes. The address of its name is only
    the last resort, as that is often loopback or a public network.
    """
    options = dict(profile.scheduler)
    interface = options.pop("interface", None) or profile.job.get("interface")
    names = slurm.describe("%o", profile.partitions, ",".join(profile.clusters))
    tried = [_route(name) for name in names[:: max(1, len(names) // _NODES_TRIED)]]
    routes = [route for route in tried if route]
    remote = [ours for theirs, ours in routes if ours != theirs and not _is_loopback(theirs)]
    if "host" in options or interface:
        host = options["host"] if "host" in options else get_ip_interface(interface)
        is_unreachable = _is_loopback(host) and 0 < len(remote) == len(routes)
    elif remote or (routes and all(tried)):
        [(host, _)] = Counter(remote or [ours for _, ours in routes]).most_common(1)
        is_unreachable = False
    else:
        host = socket.gethostname()
        is_unreachable = _is_loopback(host, unknown=True)
    if is_unreachable and "contact_address" not in options:
        raise ValueError(f"the scheduler would listen on {host}, which only this machine can reach; {_ADVICE}")
    return options | {"host": host}


def _route(node: str) -> tuple[str, str] | None:
    """Return a node's address, and ours towards it. Connecting a UDP socket sends nothing."""
    with suppress(OSError):
        family, *_, address = min(socket.getaddrinfo(node, 9, type=socket.SOCK_DGRAM))  # IPv4 before IPv6
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect(address)
            return str(address[0]), probe.getsockname()[0]
    return None


def _is_loopback(host: str, unknown: bool = False) -> bool:
    try:
        return ip_address(min(socket.getaddrinfo(host, None))[4][0]).is_loopback
    except OSError:
        return unknown
