"""`redis_cluster:N`: N masters that share the slots evenly, in the order of cluster.ports."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from labkit import host
from labkit.services import Service, redis

SLOTS = 16384


@contextmanager
def start(folder: Path, argument: str) -> Iterator[Service]:
    """Run the masters, and wait until they agree on the slots."""
    count = int(argument)
    with ExitStack() as stack:
        masters: list[redis.Server] = []
        for index in range(count):
            bus = stack.enter_context(host.free_port())
            settings = ["--cluster-enabled", "yes", "--cluster-port", str(bus)]
            settings += ["--cluster-config-file", f"nodes-{index}.conf"]
            master = stack.enter_context(redis.server(folder, *settings))
            first, end = SLOTS * index // count, SLOTS * (index + 1) // count
            master.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            master.call("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            for earlier in masters:
                earlier.call("CLUSTER", "MEET", host.LOOPBACK, master.port, bus)
            masters.append(master)
        host.wait_until("the cluster is up", lambda: all(map(_is_up, masters)))
        yield Service({"cluster.ports": ",".join(str(master.port) for master in masters)})


def _is_up(master: redis.Server) -> bool:
    return "cluster_state:ok" in master.call("CLUSTER", "INFO")
