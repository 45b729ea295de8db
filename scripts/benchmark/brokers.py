"""Three Kafka nodes, with the Java command and the settings of the stage's own broker."""

import contextlib
import json
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .processes import Process, running, wait_until
from .stage import Stage

NODES = (1, 2, 3)
CLUSTER_ID = "the-benchmarks-clusteA"


class Brokers:
    def __init__(self, stage: Stage, processes: contextlib.ExitStack) -> None:
        self.processes = processes
        self.folders = {node: stage.folder / f"kafka-{node}" for node in NODES}
        self.running: dict[int, Process] = {}
        model = stage.folder / "servers" / "kafka"
        self.java = java_command(stage.kafka_pid())
        addresses = free_addresses(2 * len(NODES))
        brokers, controllers = addresses[: len(NODES)], addresses[len(NODES) :]
        self.addresses = ",".join(brokers)
        voters = ",".join(f"{node}@{it}" for node, it in zip(NODES, controllers, strict=True))
        for node, broker, controller in zip(NODES, brokers, controllers, strict=True):
            folder = self.folders[node]
            processes.callback(shutil.rmtree, folder / "data", ignore_errors=True)
            folder.mkdir()
            shutil.copy(model / "log4j2.properties", folder)
            # Later lines override earlier ones.
            own = [
                (model / "server.properties").read_text(),
                f"node.id={node}",
                f"controller.quorum.voters={voters}",
                f"listeners=PLAINTEXT://{broker},CONTROLLER://{controller}",
                f"advertised.listeners=PLAINTEXT://{broker}",
                "offsets.topic.replication.factor=3",
                "default.replication.factor=3",
                "min.insync.replicas=2",
            ]
            (folder / "server.properties").write_text("\n".join(own))
            command = [*self.java, "kafka.tools.StorageTool", "format"]
            command += ["--config=server.properties", f"--cluster-id={CLUSTER_ID}"]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)

    def start(self, *nodes: int) -> None:
        """Together, because no node is ready before a majority runs."""
        command = [*self.java, "kafka.Kafka", "server.properties"]
        logs = [self.folders[node] / "log" for node in nodes]
        for node, log in zip(nodes, logs, strict=True):
            process = self.processes.enter_context(running(command, {}, log, log.parent))
            # A clean stop needs the quorum, which the last node would wait for in vain.
            self.processes.callback(process.kill)
            self.running[node] = process
        wait_until("Kafka runs", lambda: all("Server started" in it.read_text() for it in logs))

    def partitions(self, topic: str) -> Any:
        command = ["kcat", "-L", "-J", "-b", self.addresses, "-t", topic]
        listed = subprocess.check_output(command, stderr=subprocess.DEVNULL)
        return json.loads(listed)["topics"][0]["partitions"]

    def wait_until_in_sync(self, topic: str) -> None:
        def in_sync() -> bool:
            return {len(it["isrs"]) for it in self.partitions(topic)} == {len(NODES)}

        wait_until("every replica is in sync", in_sync, pause_seconds=0.5)


def java_command(pid: int) -> list[str]:
    """That of a running broker, up to its main class."""
    words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    return words[: words.index("kafka.Kafka")]


def free_addresses(count: int) -> list[str]:
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]


@contextlib.contextmanager
def three_brokers(stage: Stage) -> Iterator[Brokers]:
    with contextlib.ExitStack() as processes:
        brokers = Brokers(stage, processes)
        brokers.start(*NODES)
        yield brokers
