"""Following the labels topic."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from aiokafka.errors import OffsetOutOfRangeError

from lahjat.models import Change, Event, LahjatError

from ..deployment import naming_the_server, stored_settings
from ..faults import SERVER_FAULTS, describe, will_pass
from ..kafka.client import Kafka
from ..kafka.metadata import Topic
from ..settings import Settings
from ..state.labels import RepeatFilter

log = logging.getLogger("lahjat.subscriber")

_CHECK_SECONDS = 3
_STARTING_SECONDS = 5  # For a worker that was started at the same moment to create its topics.


async def follow_changes(
    settings: Settings, *, only_new: bool = False, to_end: bool = False, must_exist: bool = False
) -> AsyncGenerator[list[Change]]:
    """Batches of events without repeats, and the erasure of any user who was in one.

    The first batch is empty: from then on, no event is missed. A quiet second gives an empty batch too.
    Outages are waited out, and so is a topic that no worker has created yet, unless it `must_exist`.
    With `to_end` neither is, and the batches stop where the topic ended at first.
    """
    repeats = RepeatFilter()
    with naming_the_server(settings):
        async with Kafka.connect(settings) as kafka:
            tail = _Tail(kafka, settings)
            await tail.open(only_new=only_new, to_end=to_end, must_exist=must_exist or to_end)
            yield []
            async with aclosing(tail.read() if to_end else tail.follow()) as batches:
                async for records in batches:
                    yield repeats.news(records)


async def label_events(
    settings: Settings | None = None, *, only_new: bool = False, to_end: bool = False
) -> AsyncGenerator[Event]:
    """Label events without repeats: from the topic's start, or with `only_new` from now.

    They go on for ever, or with `to_end` until the topic's present end.
    """
    async with aclosing(follow_changes(settings or Settings(), only_new=only_new, to_end=to_end)) as batches:
        async for batch in batches:
            for _, event in batch:
                if event:
                    yield event


class _Tail:
    """A place in the labels topic, which may gain partitions, lose records or be made anew."""

    def __init__(self, kafka: Kafka, settings: Settings) -> None:
        self._kafka, self._settings = kafka, settings
        self._topic: Topic | None = None
        self._name = settings.topic("labels")
        self._positions: dict[int, int] = {}
        self._ends: dict[int, int] | None = None
        self._trouble = ""

    async def open(self, *, only_new: bool, to_end: bool, must_exist: bool) -> None:
        deadline = time.monotonic() + _STARTING_SECONDS
        while not (topic := await self._find()) and must_exist:
            if time.monotonic() > deadline:
                raise LahjatError(self._missing)
            await asyncio.sleep(0.5)
        if topic:
            self._topic, ends = topic, dict(enumerate(await self._kafka.ends(topic)))
            self._positions, self._ends = dict(ends) if only_new else {}, ends if to_end else None

    async def follow(self) -> AsyncGenerator[list[Any]]:
        while True:
            try:
                async with aclosing(self.read()) as batches:
                    async for records in batches:
                        self._report("")
                        yield records
            except _Missing:
                self._report(f"{self._missing} Waiting for it.")
            except SERVER_FAULTS as fault:
                if not will_pass(fault):
                    raise
                self._report(f"{describe(fault, self._settings)} Waiting for it.")
            await asyncio.sleep(1)
            yield []

    async def read(self) -> AsyncGenerator[list[Any]]:
        """Until the ends, if there are any, or a fault."""
        while True:
            topic, checked = await self._seek(), time.monotonic()
            async with aclosing(self._kafka.read(topic.name, self._positions, self._ends)) as fetches:
                try:
                    async for runs in fetches:
                        self._positions |= {partition: run.end for partition, run in runs.items()}
                        yield [
                            record
                            for partition, run in runs.items()
                            for record in run.records
                            if self._ends is None or record.offset < self._ends[partition]
                        ]
                        if time.monotonic() - checked > _CHECK_SECONDS:
                            if await self._find() != topic:
                                break
                            checked = time.monotonic()
                    else:
                        return
                except OffsetOutOfRangeError:
                    log.warning("Records of %s were removed before they were read. Going on.", topic.name)

    async def _seek(self) -> Topic:
        """Keep each position that still holds, and take the start of any other partition."""
        if not (topic := await self._find()):
            raise _Missing(self._missing)
        is_same = self._topic and topic.id == self._topic.id
        if self._ends is not None and not is_same:
            raise LahjatError(f"The topic {topic.name} was made anew while it was read. Read it again.")
        known = self._positions if is_same else {}
        bounds = enumerate(zip(await self._kafka.starts(topic), await self._kafka.ends(topic), strict=True))
        self._topic, self._positions = (
            topic,
            {
                at: known[at] if start <= known.get(at, -1) <= end else start
                for at, (start, end) in bounds
                if self._ends is None or at in self._ends
            },
        )
        return topic

    async def _find(self) -> Topic | None:
        """A subscriber may have no way to Redis, so a topic named in the settings is taken as it is."""
        if not self._topic and not self._settings.labels_topic:
            self._name = (await stored_settings(self._settings)).topic("labels")
        return (await self._kafka.describe([self._name])).get(self._name)

    @property
    def _missing(self) -> str:
        return (
            f"Kafka at {self._settings.kafka} has no topic {self._name}. "
            "Check the namespace, or start a worker, which creates it."
        )

    def _report(self, trouble: str) -> None:
        if bool(trouble) != bool(self._trouble):
            log.warning("%s", trouble or f"Reading {self._name}.")
        self._trouble = trouble


class _Missing(LahjatError):
    pass
