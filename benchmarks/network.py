"""Hosts with addresses of their own on one Linux machine, and a network between them that delays and drops packets.

Each host is a network namespace, whose only link is a TUN device. A thread here passes the packets from one device to
another, so the kernel needs no `netem`, and no interface or route outside the namespaces changes. It needs root.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any, Self

MTU = 65_000  # large packets, so that Python passes them on quickly enough

# Runs inside a namespace: makes the device there, and hands its file to this process. The numbers are TUNSETIFF, and
# IFF_TUN | IFF_NO_PI.
OPEN_DEVICE = """
import fcntl, os, socket, struct
device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
fcntl.ioctl(device, 0x400454CA, struct.pack("16sH22x", b"wire", 0x1001))
socket.send_fds(socket.socket(fileno=0), [b"."], [device])
"""


class Network:
    """A context in which the named hosts exist. At its end their processes are killed and the namespaces deleted.

    Args:
        hosts: Their names.
        delay: The seconds that a packet takes from one host to another.

    Attributes:
        addresses: Each host's IP address.
    """

    def __init__(self, hosts: list[str], delay: float) -> None:
        self.addresses = {host: f"10.77.0.{number}" for number, host in enumerate(hosts, 1)}
        self._delay = delay
        self._devices: dict[bytes, int] = {}  # by raw address
        self._cuts: set[frozenset[bytes]] = set()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as self._stack:
            for host in self.addresses:
                self._add_host(host)
            relay = threading.Thread(target=self._relay)
            relay.start()
            self._stack.callback(relay.join)
            self._stack.callback(self._ended.set)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(self, host: str, *arguments: object, **options: Any) -> subprocess.Popen:
        """Run Python with these arguments on the host."""
        command = ["ip", "netns", "exec", _namespace(host), sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, start_new_session=True, **options)
        self._stack.callback(_kill_with_children, process)
        return process

    def cut(self, hosts: Iterable[str], peers: Iterable[str]) -> None:
        """Drop every packet between one of the hosts and one of the peers."""
        self._cuts = {frozenset([self._raw_address(host), self._raw_address(peer)]) for host in hosts for peer in peers}

    def heal(self) -> None:
        """Pass on all packets again."""
        self._cuts = set()

    def _raw_address(self, host: str) -> bytes:
        """Return the host's address as a packet's header has it."""
        return socket.inet_aton(self.addresses[host])

    def _add_host(self, host: str) -> None:
        """Make the host's namespace and its device."""
        namespace = _namespace(host)
        subprocess.run(["ip", "netns", "add", namespace], check=True)
        self._stack.callback(subprocess.run, ["ip", "netns", "delete", namespace], check=True)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if self.start(host, "-c", OPEN_DEVICE, stdin=theirs).wait():
                sys.exit("A TUN device could not be made.")
            _, [device], _, _ = socket.recv_fds(ours, 1, 1)
        self._stack.callback(os.close, device)
        self._devices[self._raw_address(host)] = device
        for step in ("link set lo up", f"link set wire mtu {MTU} up", f"addr add {self.addresses[host]}/24 dev wire"):
            subprocess.run(["ip", "-n", namespace, *step.split()], check=True)

    def _relay(self) -> None:
        """Pass packets from device to device, after the delay, until the context ends."""
        on_the_way = deque[tuple[float, int, bytes]]()  # when each packet arrives, at which device, and its bytes
        while not self._ended.is_set():
            timeout = max(0, on_the_way[0][0] - time.monotonic()) if on_the_way else 0.1
            readable, _, _ = select.select(self._devices.values(), [], [], timeout)
            for device in readable:
                packet = os.read(device, MTU)
                source = packet[12:16]  # in IPv4's header
                target = packet[16:20]
                if target in self._devices and frozenset([source, target]) not in self._cuts:
                    on_the_way.append((time.monotonic() + self._delay, self._devices[target], packet))
            while on_the_way and on_the_way[0][0] <= time.monotonic():
                _, device, packet = on_the_way.popleft()
                with suppress(OSError):  # a packet may get lost, as on any network
                    os.write(device, packet)


def _namespace(host: str) -> str:
    return f"wordvane-{os.getpid()}-{host}"


def _kill_with_children(process: subprocess.Popen) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
