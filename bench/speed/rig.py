"""The servers, the peers' models, and the timing of one process as it drains a topic."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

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
_names = count()


@dataclass
class Drain:
    messages: int
    seconds: float
    cpu: dict[str, float]  # Microseconds for each message: in the process, in Kafka and in Redis.
    megabytes: list[float]  # The process's resident memory, sampled as it runs.
    redis_bytes: int
    status: Status | None = None

    @property
    def rate(self) -> float:
        return self.messages / self.seconds

    def __add__(self, other: "Drain") -> "Drain":
        """Two drains of the same messages, as one."""
        cpu = {name: (cost + other.cpu[name]) / 2 for name, cost in self.cpu.items()}
        return Drain(
            2 * self.messages, self.seconds + other.seconds, cpu, self.megabytes + other.megabytes, 0
        )


@dataclass
class Rig:
    corpus: Corpus
    stack: LocalStack
    folder: Path
    scale: float = 1  # Of every workload, for a quick look.
    redis: "redis.Redis" = field(init=False)

    def __post_init__(self) -> None:
        self.redis = redis.Redis.from_url(self.stack.redis.address, socket_timeout=120)
        self.client = {"bootstrap.servers": self.stack.kafka.address, "log_level": 0}
        self.admin = AdminClient(self.client)
        self._create("peer.labels")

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
        self._create(topic := f"backlog{next(_names)}")
        producer = confluent_kafka.Producer(self.client | {"linger.ms": 50, "enable.idempotence": True})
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
        command = [*LAHJAT, "worker", "--web-port", str(port or free_port()), *flags]
        with self._ready(command, environment(settings)) as worker:
            yield worker

    def drain_lahjat(self, topic: str, messages: int, *flags: str, port: int | None = None) -> Drain:
        """From the moment the worker has its partitions until its last event is acknowledged."""
        settings = self.settings(topic)

        async def drain() -> Drain:
            async with connect(settings) as deployment:
                with (
                    self.worker(settings, *flags, port=port) as worker,
                    self._metered(worker, messages) as (result, sample),
                ):
                    await wait_until_counted(deployment, lambda left: sample())
                result.status = await read_status(deployment)
                assert result.status.tweets == messages, result.status
                return result

        self.redis.flushall()
        return asyncio.run(drain())

    def drain_peer(self, name: str, topic: str, messages: int, model: str | None = None) -> Drain:
        servers = self.stack.kafka.address, self.stack.redis.address
        command = [sys.executable, "-m", f"bench.peers.{name}", *servers, topic, str(messages)]
        self.redis.flushall()
        env = {"PYTHONPATH": str(Path(__file__).parents[2])}
        with (
            self._ready([*command, str(model and self.model(model))], env) as peer,
            self._metered(peer, messages) as (result, sample),
        ):
            _await_line(peer, "done", sample)
        return result

    def _create(self, topic: str) -> None:
        self.admin.create_topics([NewTopic(topic, Settings().partitions, 1)])[topic].result()

    @contextmanager
    def _ready(self, command: list[str], env: dict[str, str]) -> Iterator[Child]:
        child = Child(command, self.folder / f"log{next(_names)}", env, cwd=self.folder)
        try:
            _await_line(child, "ready")
            yield child
        finally:
            child.stop(5)

    @contextmanager
    def _metered(self, child: Child, messages: int) -> Iterator[tuple[Drain, Callable[[], None]]]:
        pids = {"process": child.pid, "kafka": self.stack.kafka.pid, "redis": self.stack.redis.pid}
        processes = {name: psutil.Process(pid) for name, pid in pids.items()}
        result = Drain(messages, 0, {}, [], 0)
        began, before = time.perf_counter(), {name: cpu_seconds(one) for name, one in processes.items()}
        yield result, lambda: result.megabytes.append(processes["process"].memory_info().rss / 1e6)
        result.seconds = time.perf_counter() - began
        result.cpu = {
            name: (cpu_seconds(one) - before[name]) / messages * 1e6 for name, one in processes.items()
        }
        result.redis_bytes = sum(self.redis.memory_usage(key, 0) for key in self._tally_keys())

    def _tally_keys(self) -> list[bytes]:
        return self.redis.keys("bench*") if self.redis.dbsize() < 100 else []


def environment(settings: Settings) -> dict[str, str]:
    return {
        f"LAHJAT_{name.upper()}": value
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
