"""Liveness and readiness."""

import asyncio
import time

from lahjat.models import LahjatError

from ..faults import SERVER_FAULTS, describe
from ..kafka.topics import find_topics
from .stage import Stage, Worker


class Health:
    """Each check gives the reason for failing, or None."""

    def __init__(self, worker: Worker, stages: list[Stage]) -> None:
        self._worker, self._stages = worker, stages
        self._fault: str | None = None
        self._untroubled_since = time.monotonic()
        # By topic and partition, for those with lag: the offset reached, and since when.
        self._behind: dict[tuple[str, int], tuple[int, float]] = {}
        self.joined = False

    def why_not_live(self) -> str | None:
        for (topic, partition), (_, since) in self._behind.items():
            if (seconds := time.monotonic() - since) > self._worker.settings.stall_seconds:
                return f"Partition {partition} of {topic} has lag, and no progress for {seconds:.0f} s."
        return None

    def why_not_ready(self) -> str | None:
        if fault := self._any_fault():
            return fault
        if any(stage.feed.ending for stage in self._stages):
            return "Stopping."
        if not self.joined or any(
            stage.feed.placed.keys() != set(stage.feed.assigned) for stage in self._stages
        ):
            return "Joining the group."
        return None

    async def watch(self) -> None:
        """Raises if the worker is stuck although its servers are well, so that a restart can cure it."""
        stall_seconds = self._worker.settings.stall_seconds
        while True:
            await asyncio.sleep(min(2, stall_seconds / 2))
            try:
                await self._measure_lag()
                self._fault = None
            except SERVER_FAULTS as fault:
                self._fault = describe(fault, self._worker.deployment.settings)
            if self._any_fault() or not (stall := self.why_not_live()):
                self._untroubled_since = time.monotonic()
            elif time.monotonic() - self._untroubled_since > max(stall_seconds, 30):
                raise LahjatError(f"{stall} Kafka and Redis answer, so this worker is stuck: restart it.")

    def _any_fault(self) -> str | None:
        faults = (stage.fault for stage in self._stages if stage.feed.assigned)
        return next(filter(None, [self._fault, *faults]), None)

    async def _measure_lag(self) -> None:
        deployment, behind = self._worker.deployment, {}
        topics = await find_topics(deployment.kafka, deployment.settings)
        for stage in self._stages:
            ends = (
                dict(enumerate(await deployment.kafka.ends(topics[stage.role])))
                if stage.role in topics
                else {}
            )
            lag = 0
            for partition in stage.feed.assigned:
                key, done = (stage.feed.topic, partition), stage.progress.get(partition, 0)
                if done < ends.get(partition, 0):
                    lag += ends[partition] - done
                    earlier = self._behind.get(key)
                    behind[key] = earlier if earlier and earlier[0] == done else (done, time.monotonic())
            self._worker.metrics.lag.labels(stage.feed.topic).set(lag)
        self._behind = behind
