"""A real Ray cluster that talks only over 127.0.0.1, for the benchmark and the tests.

`ray start` will not do: even with usage statistics and the dashboard off, it starts a process that
asks the clouds' metadata addresses where it is. Each node here is a run of this module.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from typing import Any, Self

from agents._errors import RunError
from agents._jobs.cluster import NO_USAGE_STATISTICS, STAY_ON_LOOPBACK
from ft_gym._children import OWN_GROUP, kill_group

_HEAD = "head"
_OBJECT_STORE_BYTES = 100 << 20
# A node that misses three heartbeats, a second apart, is dead.
_QUICK_HEALTH_CHECKS = {
    "health_check_initial_delay_ms": 1000,
    "health_check_period_ms": 1000,
    "health_check_failure_threshold": 3,
}


class LoopbackCluster:
    """A head that runs no tasks, and the worker nodes that are added to it.

    Only a process with `environment` set may join, as that holds a token made for this cluster.
    """

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)
        self._nodes: list[subprocess.Popen[str]] = []
        self.address = _HEAD
        token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.environment = NO_USAGE_STATISTICS | STAY_ON_LOOPBACK | token

    def __enter__(self) -> Self:
        try:
            self.add_node(0)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        while self._nodes:
            self.kill_node(self._nodes[-1])
        self._folder.cleanup()

    def add_node(self, cpus: int, gpus: int = 0) -> subprocess.Popen[str]:
        """Start a node in a folder of its own, and wait until it has joined.

        Its `gpus` are only a count that tasks can reserve; the machine need not have any.
        """
        arguments = [self.address, str(cpus), str(gpus), self._folder.name]
        folder = tempfile.mkdtemp(dir=self._folder.name)
        log = os.path.join(folder, "node.log")
        with open(log, "w") as errors:
            node = subprocess.Popen(
                [sys.executable, "-m", __name__, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                cwd=folder,
                env=os.environ | self.environment,
                **OWN_GROUP,
            )
        self._nodes.append(node)
        assert node.stdout is not None
        if not (address := node.stdout.readline().strip()):
            with open(log) as errors:
                raise RunError(f"A Ray node did not start: {errors.read()[-500:].strip()}")
        self.address = address
        return node

    def kill_node(self, node: subprocess.Popen[str]) -> None:
        """End a node's processes without warning, as a power cut would."""
        self._nodes.remove(node)
        with node:
            kill_group(node.pid)


def _run_node(address: str, cpus: int, gpus: int, folder: str) -> None:
    """Print the cluster's address, and serve until standard input closes."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    class NodeWithoutDashboard(Node):
        def start_api_server(self, **_: Any) -> None:
            pass

    announce = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    head = address == _HEAD
    settings = RayParams(
        gcs_address=None if head else address,
        node_ip_address="127.0.0.1",
        num_cpus=cpus,
        num_gpus=gpus,
        resources={"TPU": 0},  # describing a TPU is another metadata look-up
        object_store_memory=_OBJECT_STORE_BYTES,
        temp_dir=folder,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        _system_config=_QUICK_HEALTH_CHECKS if head else {},
    )
    print(NodeWithoutDashboard(settings, head=head).gcs_address, file=announce, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _run_node(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
