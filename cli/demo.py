"""`lahjat demo`"""

import asyncio
import signal
import sys
from collections.abc import Iterable
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

from lahjat.models import SAMPLE, FieldPaths, Model, RuleSettings, Tweets, load_model, read_tweets
from lahjat.streams import (
    LocalStack,
    Settings,
    WorkerSettings,
    alongside,
    follow_changes,
    free_port,
    running_worker,
)

from .options import DEFAULT_READING, DEFAULT_RULE, FileOptions, ModelOption, RuleOptions
from .output import EVENT_COLUMNS, Rows, change_rows, note
from .replay import play, print_summary
from .serving import run, until_stopped

_SAMPLE_RATE = 100  # Slow enough to watch.


def demo(
    *files: Path,
    keep: bool = False,
    rate: float | None = None,
    model: ModelOption = None,
    rule: RuleOptions = DEFAULT_RULE,
    reading: FileOptions = DEFAULT_READING,
) -> None:
    """Start Kafka, Redis and a worker, replay tweets, and show the labels as they come.

    The servers are the demo's own, and their data goes when it ends.

    ```
    lahjat demo
    lahjat demo timelines.tsv --rule weighted --keep
    ```

    Parameters
    ----------
    files
        Tweets to replay. Without any, a built-in sample of model-written ones.
    keep
        Stay up afterwards, on the usual ports if they are free, for the live page and the other commands.
    rate
        Tweets a second.
    """
    loaded = load_model(model)
    batches: Iterable[Tweets] = read_tweets(files or [SAMPLE], reading, need=("user",))
    if not files:
        batches, rate = map(_without_gold, batches), rate or _SAMPLE_RATE
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    kafka, redis, web = (free_port(usual if keep else None) for usual in (9092, 6379, 6066))
    with (
        TemporaryDirectory(prefix="lahjat-demo-") as folder,
        LocalStack(folder, kafka_port=kafka, redis_port=redis, report=note) as stack,
    ):
        # Built without the environment, which may describe a real deployment.
        settings = Settings.model_construct(kafka=stack.kafka.address, redis=stack.redis.address)
        options = WorkerSettings.model_construct(web_port=web)
        run(until_stopped(_show(settings, options, loaded, rule, batches, rate, keep=keep)))


def _without_gold(tweets: Tweets) -> Tweets:
    """The sample is model-written, so a score on it would mean nothing."""
    tweets.labels = [""] * len(tweets)
    return tweets


async def _show(
    settings: Settings,
    options: WorkerSettings,
    model: Model,
    rule: RuleSettings,
    batches: Iterable[Tweets],
    rate: float | None,
    *,
    keep: bool,
) -> None:
    out, quiet = Rows(EVENT_COLUMNS), asyncio.Event()

    async def print_events() -> None:
        async with aclosing(follow_changes(settings)) as batches:
            async for changes in batches:
                out.print(change_rows(changes))
                sys.stdout.flush()
                if not changes:
                    quiet.set()

    note("Starting a worker. Its first run compiles the fast loops, which takes a little while.")
    async with running_worker(settings, options, model, rule, FieldPaths()) as url, alongside(print_events()):
        if keep:
            note(f"The live page is at {url}")
        summary = await play(settings, batches, rate=rate, wait=True, bar=False)
        quiet.clear()
        await quiet.wait()
        print_summary(summary)
        if keep:
            note(f"Other commands reach it with LAHJAT_KAFKA={settings.kafka} LAHJAT_REDIS={settings.redis}")
            note(f"Still running, with the live page at {url}. Press Ctrl-C to stop.")
            await asyncio.Future()
