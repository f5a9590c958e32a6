"""Every command as a whole process, on a small input and a large one."""

import csv
import os
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median

import orjson

from .corpus import Workload
from .rig import LAHJAT, Rig, environment
from .tables import rounded, table


def commands(rig: Rig) -> dict[str, str]:
    count = rig.scaled(1_000_000)
    small, large = _files(rig, 1), _files(rig, count)
    settings, rows = rig.settings(), []
    env = os.environ | environment(settings)

    def both(*words: str, kind: str = "tsv") -> None:
        quick = median(_seconds([*words, small[kind]], env) for _ in range(3))
        slow = _seconds([*words, large[kind]], env)
        rows.append(
            [f"`{' '.join(words)}`, {kind.upper()}", f"{quick:.2f} s", f"{slow:.1f} s", rounded(count / slow)]
        )

    for command in "classify", "tag":
        both(command)
        both(command, kind="jsonl")
    both("classify", "--scores")
    both("tag", "--events")
    for rule in "weighted", "threshold", "majority":
        both("tag", "--rule", rule)
    both("evaluate")
    both("replay")
    both("replay", kind="jsonl")

    users = [
        tweet["user"] for tweet in rig.corpus.tweets(Workload("", rig.scaled(10_000), rig.scaled(10_000)))
    ]
    others = {"`--help`": ["--help"], "`status`": ["status"], "`rejects`": ["rejects"]}
    for command in "user", "forget":
        others |= {
            f"`{command}`, one user": [command, users[-1]],
            f"`{command}`, {len(users):,} users": [command, *users],
        }
    with rig.worker(settings):
        _seconds(["replay", small["tsv"], "--wait"], env)
        quick = [
            [name, f"{median(_seconds(words, env) for _ in range(3)):.2f} s"]
            for name, words in others.items()
        ]
    return {
        "commands": table(["Command", "One tweet", f"{count:,} tweets", "Tweets a second"], rows)
        + f"\n\n{table(['Command', 'Time'], quick)}"
    }


def _files(rig: Rig, count: int) -> dict[str, Path]:
    paths = {kind: rig.folder / f"{count}.{kind}" for kind in ("tsv", "jsonl")}
    with paths["tsv"].open("w", newline="") as tsv, paths["jsonl"].open("wb") as jsonl:
        writer = csv.writer(tsv, delimiter="\t")
        writer.writerow(["id", "user", "text", "label"])
        for tweet in rig.corpus.tweets(Workload("", count, max(1, count // 20))):
            writer.writerow(
                [*tweet.values(), ("Egypt", "Iraq")[int(tweet["user"]) % 2]]
            )  # Only the time counts.
            jsonl.write(orjson.dumps(tweet) + b"\n")
    return paths


def _seconds(words: list, env: Mapping[str, str]) -> float:
    began = time.perf_counter()
    done = subprocess.run(
        [*LAHJAT, *words], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - began
