"""Private hosts, and a slow network between them. It needs root. Nothing in them has a route to anywhere else."""

import ctypes
import fcntl
import heapq
import math
import os
import select
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from process import children

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000


class Host:
    """Network, host name, mount and PID namespaces. All that runs in them dies when it is closed."""

    def __init__(self, setup=""):
        script = f"set -e; ip link set lo up; hostname localhost\n{setup}\necho ready; read -r _"
        words = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script]
        self._keeper = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self._keeper.stdout.readline() == "ready\n"
        (self.pid,) = children(self._keeper.pid)
        self.inside = ["nsenter", f"--target={self.pid}", "--net", "--uts", "--pid", "--mount"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._keeper.kill()
        self._keeper.communicate()

    def output(self, *words):
        return subprocess.run([*self.inside, *words], check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout

    def processes(self):
        """Their command lines, by their ids as seen from outside. A zombie has none, and is left out."""
        ours, found = os.readlink(f"/proc/{self.pid}/ns/pid"), {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(folder / "ns/pid") == ours and (line := (folder / "cmdline").read_text()):
                    found[int(folder.name)] = line.replace("\0", " ")
        return found


def _open_tunnel(host):
    """On a thread of its own, which this moves to the host's network."""
    with open(f"/proc/{host.pid}/ns/net") as namespace:
        assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI))
    return tunnel


class Network:
    """Carries IP packets between hosts, each after a delay. It drops those for which `drops(source, target)` holds."""

    def __init__(self, hosts, delay_s):
        self.addresses = [f"192.0.2.{number + 1}" for number in range(len(hosts))]
        self.drops = lambda _source, _target: False
        self.dropped = 0
        self.bytes_per_s = math.inf  # towards each host
        self.overheard = bytearray()
        self._tunnels = {}
        for host, address in zip(hosts, self.addresses, strict=True):
            with ThreadPoolExecutor(1) as visitor:
                self._tunnels[address] = visitor.submit(_open_tunnel, host).result()
            host.output("sh", "-c", f"ip addr add {address}/24 dev wire; ip link set wire mtu 60000 up")
        self._open = True
        self._carrier = threading.Thread(target=self._carry, args=(delay_s,))
        self._carrier.start()

    def _carry(self, delay_s):
        on_the_way, free_at = [], dict.fromkeys(self._tunnels, 0)
        while self._open:
            patience = max(0, on_the_way[0][0] - time.monotonic()) if on_the_way else 0.05
            for tunnel in select.select(self._tunnels.values(), [], [], patience)[0]:
                packet = os.read(tunnel, 1 << 16)
                source, target = socket.inet_ntoa(packet[12:16]), socket.inet_ntoa(packet[16:20])
                if packet[0] >> 4 != 4 or target not in self._tunnels:
                    continue
                if self.drops(source, target):
                    self.dropped += 1
                else:
                    self.overheard += packet
                    free_at[target] = max(free_at[target], time.monotonic()) + len(packet) / self.bytes_per_s
                    heapq.heappush(on_the_way, (free_at[target] + delay_s, self._tunnels[target], packet))
            while on_the_way and on_the_way[0][0] <= time.monotonic():
                os.write(*heapq.heappop(on_the_way)[1:])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open = False
        self._carrier.join()
        for tunnel in self._tunnels.values():
            os.close(tunnel)
