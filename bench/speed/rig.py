"""The servers, the peers' models, and the timing of a pipeline as it drains a topic."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import confluent_kafka
import psutil
import redis
from confluent_kafka.admin import AdminClient, NewTopic

from bench.peers.common import train_fasttext, train_paper
from lahjat.models import Tweets, read_tweets
from lahjat.streams import LocalStack, Settings, Status, connect, free_port, read_status, wait_until_counted
from lahjat.streams.local.process import Child

from .corpus import Corpus, Workload

LAHJAT = [str(Path(sys.executable).with_name("lahjat"))]
# As on a real cluster, a new group waits for more members, so that two processes start at the same moment.
KAFKA_CONFIG = {"group.initial.rebalance.delay.ms": 700}
_names = count()


@dataclass
class Drain:
    messages: int
    seconds: float
    cpu: dict[str, float]  # Microseconds for each message: in the process, in Kafka and in Redis.
    megabytes: list[float]  # The process's resident memory, sampled as it runs.
    shared_megabytes: float = 0  # Of all its processes at the end, with shared pages counted once.
    status: Status | None = None

    @property
    def rate(self) -> float:
        return self.messages / self.seconds


@dataclass
class Rig:
    corpus: Corpus
    stack: LocalStack
    folder: Path
    scale: float = 1  # Of every workload, for a quick look.
    redis: redis.Redis = field(init=False)

    def __post_init__(self) -> None:
        self.redis = redis.Redis.from_url(self.stack.redis.address, socket_timeout=120)
        self.client = {"bootstrap.servers": self.stack.kafka.address, "log_level": 0}
        self.admin = AdminClient(self.client)
        self.create("peer.labels")

    def scaled(self, number: int) -> int:
        return max(1, int(number * self.scale))

    def settings(self, tweets_topic: str | None = None) -> Settings:
        """A fresh namespace."""
        servers = {"kafka": self.stack.kafka.address, "redis": self.stack.redis.address}
        return Settings(**servers, namespace=f"bench{next(_names)}", tweets_topic=tweets_topic)

    def model(self, kind: str) -> Path:
        """A peer's model, trained on NADI 2020: `subwords`, `words` or `paper`."""
        if not (path := self.folder / kind).exists():
            tweets = Tweets.join(read_tweets([self.corpus.data / "nadi2020/train_labeled.tsv"]))
            countries = [province[:2] for province in tweets.labels]
            if kind == "paper":
                train_paper(tweets.texts, countries, path)
            else:
                train_fasttext(tweets.texts, countries, path, subwords=kind == "subwords")
        return path

    @contextmanager
    def backlog(self, workload: Workload) -> Iterator[str]:
        """A topic that holds the workload."""
        self.create(topic := f"backlog{next(_names)}")
        options = {"linger.ms": 50, "enable.idempotence": True, "compression.type": workload.compression}
        producer = confluent_kafka.Producer(self.client | options)
        for number, (key, value) in enumerate(self.corpus.messages(workload), 1):
            producer.produce(topic, value, key)
            if number % 50_000 == 0:
                producer.flush()
        producer.flush()
        os.sync()  # So that writing it to disk is not charged to whoever reads it first.
        yield topic
        self.admin.delete_topics([topic])[topic].result()

    @contextmanager
    def worker(self, settings: Settings, *flags: str, port: int | None = None) -> Iterator[Child]:
        """A worker that is ready."""
        with self._worker(settings, flags, port) as worker:
            _await_line(worker, "ready")
            yield worker

    def drain_lahjat(
        self, topic: str, messages: int, *flags: str, port: int | None = None, processes: int = 1
    ) -> Drain:
        """From the moment the worker has its partitions until its last event is acknowledged."""
        settings, flags = self.settings(topic), (*flags, "--processes", str(processes))

        async def drain() -> Drain:
            async with connect(settings) as deployment:
                with (
                    self._worker(settings, flags, port) as worker,
                    self._metered([worker], settings.namespace, processes, messages) as (result, sample),
                ):

                    def report(left: int) -> None:
                        sample()
                        if left > messages / 2:  # Asking costs the servers CPU, which the peers are spared.
                            time.sleep(0.2 * min(1, left / 100_000))

                    await wait_until_counted(deployment, report)
                result.status = await read_status(deployment)
                assert result.status.tweets == messages, result.status
                return result

        self.redis.flushall()
        result = asyncio.run(drain())
        for deleted in self.admin.delete_topics(list(settings.topic_names[1:])).values():
            deleted.result()
        return result

    def drain_peer(
        self, name: str, topic: str, messages: int, model: str | None = None, processes: int = 1
    ) -> Drain:
        servers, group = (self.stack.kafka.address, self.stack.redis.address), f"peer{next(_names)}"
        command = [sys.executable, "-m", f"bench.peers.{name}", *servers, topic, group, str(messages)]
        command.append(str(model and self.model(model)))
        self.redis.flushall()
        env = {"PYTHONPATH": str(Path(__file__).parents[2])}
        with ExitStack() as stack:
            peers = [stack.enter_context(self._child(command, env, 0)) for _ in range(processes)]
            with self._metered(peers, group, processes, messages) as (result, sample):
                for peer in peers:
                    _await_line(peer, "done", sample)
        return result

    def create(self, topic: str, partitions: int | None = None) -> None:
        self.admin.create_topics([NewTopic(topic, partitions or Settings().partitions, 1)])[topic].result()

    def _worker(self, settings: Settings, flags: Sequence[str], port: int | None) -> Any:
        command = [*LAHJAT, "worker", "--web-port", str(port or free_port()), *flags]
        return self._child(command, environment(settings), 10)

    @contextmanager
    def _child(self, command: list[str], env: dict[str, str], grace: float) -> Iterator[Child]:
        child = Child(command, self.folder / f"log{next(_names)}", env, cwd=self.folder)
        try:
            yield child
        finally:
            child.stop(grace)

    @contextmanager
    def _metered(
        self, children: list[Child], group: str, members: int, messages: int
    ) -> Iterator[tuple[Drain, Callable[[], None]]]:
        """The clock starts, for lahjat and the peers alike, just before Kafka hands out the partitions."""
        processes = {
            "process": [psutil.Process(child.pid) for child in children],
            "kafka": [psutil.Process(self.stack.kafka.pid)],
            "redis": [psutil.Process(self.stack.redis.pid)],
        }

        def cpu() -> dict[str, float]:
            return {name: sum(map(cpu_seconds, some)) for name, some in processes.items()}

        while self._members(group)[0] < members:
            assert all(child.poll() is None for child in children), children[0].output()
            time.sleep(0.05)
        processes["process"] += [one for parent in processes["process"] for one in parent.children()]
        began, before = None, {}
        while True:
            asked = time.perf_counter(), cpu()
            if self._members(group)[1]:
                break
            began, before = asked
            time.sleep(0.005)
        assert began, f"The members of {group} did not join together."
        result, largest = Drain(messages, 0, {}, []), processes["process"][-1]
        yield result, lambda: result.megabytes.append(largest.memory_info().rss / 1e6)
        result.seconds = time.perf_counter() - began
        result.cpu = {name: (seconds - before[name]) / messages * 1e6 for name, seconds in cpu().items()}
        result.shared_megabytes = sum(one.memory_full_info().pss for one in processes["process"]) / 1e6

    def _members(self, group: str) -> tuple[int, bool]:
        """How many have joined, and whether they have their partitions."""
        try:
            found = self.admin.describe_consumer_groups([group])[group].result()
        except confluent_kafka.KafkaException:  # The coordinator is still starting.
            return 0, False
        return len(found.members), found.state == confluent_kafka.ConsumerGroupState.STABLE


def environment(settings: Settings) -> dict[str, str]:
    return {
        f"LAHJAT_{name.upper()}": value if isinstance(value, str) else ",".join(value)
        for name, value in settings.model_dump(exclude_unset=True).items()
        if value
    }


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])


def _await_line(child: Child, word: str, meanwhile: Callable[[], None] = lambda: None) -> None:
    while word not in child.output():
        assert child.poll() is None, child.output()
        meanwhile()
        time.sleep(0.01)
