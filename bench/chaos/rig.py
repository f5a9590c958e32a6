"""The deployment under test, and the ways to wait on it."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from redis.asyncio import Redis

from lahjat.streams import Deployment, LocalStack, forget, read_status, unforget, wait_until_counted
from lahjat.streams.faults import SERVER_FAULTS
from lahjat.streams.local.process import Child

from .forked import Forked
from .proxy import Proxy
from .traffic import Traffic
from .verdict import PREDICTIONS


class Broken(Exception):
    """The deployment did something that ends the run."""


@dataclass
class Rig:
    folder: Path
    stack: LocalStack
    deployment: Deployment
    redis: Redis
    proxy: Proxy
    traffic: Traffic
    chance: random.Random
    workers: dict[int, Child] = field(default_factory=dict)  # Those that should be running.
    started: list[tuple[Child, asyncio.Server]] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    # Held to harm Redis, and for what needs it well: starting a worker, forgetting, timing a takeover.
    redis_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    flags: list[str] = field(default_factory=list)  # For the workers that start from now on.
    _numbers: count = field(default_factory=count)

    async def start_worker(self, program: Path | None = None) -> int:
        """Of this lahjat, or of another `program`."""
        number = next(self._numbers)
        door = await self.proxy.listen(number)
        # With the default timeout, a paused worker would give up on a held reply rather than act on it.
        redis = f"redis://127.0.0.1:{door.sockets[0].getsockname()[1]}?socket_timeout=120"
        flags = ["--kafka", self.stack.kafka.address, "--redis", redis, "--web-port", "0"]
        flags += ["--partitions", str(self.deployment.settings.partitions), *self.flags]
        log = self.folder / f"worker-{number}.log"
        worker = self.workers[number] = (
            Child([program, "worker", *flags], log)
            if program
            else Forked(["worker", "--predictions-topic", PREDICTIONS, *flags], log)
        )
        self.started.append((worker, door))
        await until(lambda: "Worker ready" in worker.output())
        return number

    async def watch_workers(self) -> None:
        while True:
            for number, worker in self.workers.items():
                if worker.poll() is not None:
                    raise Broken(f"Worker {number} exited by itself: {worker.last_words()}.")
            await asyncio.sleep(0.2)

    def close(self) -> None:
        for worker, door in self.started:
            worker.kill()
            door.close()

    async def busy_worker(self) -> int:
        """One that has partitions, at a random moment of its work."""
        async with self.proxy.holding() as commit:
            pass
        await asyncio.sleep(self.chance.random() / 10)
        return commit.worker

    async def catch_up(self) -> None:
        """Return once tweets sent from now on have been counted, which takes every partition."""
        await asyncio.sleep(0.1)
        await self.traffic.flush()
        await patiently(lambda: wait_until_counted(self.deployment))

    async def settle(self) -> None:
        """Return once the lag is 0. The traffic must have stopped."""
        await self.catch_up()
        while (await patiently(lambda: read_status(self.deployment))).lag:
            await asyncio.sleep(0.2)

    async def forget(self, users: Sequence[str], *, lifts: bool = False) -> None:
        """The users fall silent meanwhile, so that it is certain which of their tweets come before."""
        self.traffic.silenced.update(users)
        await self.catch_up()
        async with self.redis_turn:
            await patiently(lambda: (unforget if lifts else forget)(self.deployment, users))
        self.traffic.expected.forget(users, lifts=lifts)
        self.traffic.silenced.difference_update(users)

    async def timed(self, name: str, step: Awaitable[object]) -> None:
        began = time.monotonic()
        await step
        self.seconds[name].append(time.monotonic() - began)


async def until(check: Callable[[], object]) -> None:
    while not check():
        await asyncio.sleep(0.05)


async def patiently[T](step: Callable[[], Awaitable[T]]) -> T:
    """Try until the servers answer."""
    while True:
        with suppress(*SERVER_FAULTS):
            return await step()
        await asyncio.sleep(0.2)
