"""Draining a backlog, beside the peers; and what follows from the CPU that it takes."""

from math import ceil
from pathlib import Path
from statistics import median

from .corpus import Workload
from .rig import Drain, Rig
from .tables import rounded, table

_PEER_A_MESSAGES, _PEER_B_MESSAGES = 400_000, 20_000  # Enough to run about as long as lahjat does.
_HEADROOM = 0.7


def workloads(rig: Rig) -> list[Workload]:
    million, distinct = rig.scaled(1_000_000), rig.scaled(len(rig.corpus.texts))
    return [
        Workload("Many users, keyed", million, million // 5),
        Workload("Many users, unkeyed", million, million // 5, keyed=False),
        Workload("Few users, keyed", million, ceil(million / 1000)),
        Workload("Few users, unkeyed", million, ceil(million / 1000), keyed=False),
        Workload("Full-size v1.1 objects", million // 5, million // 25, full_size=True),
        Workload("Cold: each text once", distinct, distinct // 5),
    ]


def drain(rig: Rig, chart: Path) -> dict[str, str]:
    results: dict[Workload, dict[str, Drain]] = {}
    for workload in workloads(rig):
        count = workload.messages
        with rig.backlog(workload) as topic:
            peer_b = rig.drain_peer("stock_faust", topic, min(count, _PEER_B_MESSAGES), "paper")
            # Peer A runs between two runs of lahjat, so that a change in the machine's speed meets both.
            before = rig.drain_lahjat(topic, count)
            peer_a = rig.drain_peer("fasttext_lua", topic, min(count, _PEER_A_MESSAGES), "subwords")
            after = rig.drain_lahjat(topic, count)
            results[workload] = runs = {
                "lahjat": before + after,
                "Peer A": peer_a,
                "Peer A, whole words": rig.drain_peer(
                    "fasttext_lua", topic, min(count, _PEER_A_MESSAGES), "words"
                ),
                "Peer B": peer_b,
                "Ceiling": rig.drain_peer("ceiling", topic, count),
            }
        print(workload.name, {name: round(run.rate) for name, run in runs.items()}, flush=True)
    _draw(results, chart)
    names = list(runs)
    rates = [
        [
            f"{workload.name} ({workload.messages:,} messages, {workload.users:,} users)",
            *(rounded(run.rate) for run in runs.values()),
            *(f"{runs['lahjat'].rate / runs[peer].rate:.1f}" for peer in ("Peer A", "Peer B")),
        ]
        for workload, runs in results.items()
    ]
    costs = [
        [
            workload.name,
            *(f"{cost:.2f}" for cost in runs["lahjat"].cpu.values()),
            f"{max(runs['lahjat'].megabytes):.0f} MB",
        ]
        for workload, runs in results.items()
    ]
    return {
        "drain": table(["Tweets a second", *names, "× A", "× B"], rates),
        "cpu": table(["µs of CPU a tweet", "Worker", "Kafka", "Redis", "Worker's peak memory"], costs),
        "sizing": _sizing(next(iter(results.values()))["lahjat"]),
    }


def rules(rig: Rig) -> dict[str, str]:
    workload, rows = workloads(rig)[0], []
    with rig.backlog(workload) as topic:
        for flags in [["--rule", rule] for rule in ("evidence", "weighted", "threshold", "majority")] + [
            ["--predictions-topic", "predictions"]
        ]:
            run = rig.drain_lahjat(topic, workload.messages, *flags)
            assert run.status
            rows.append([f"`{' '.join(flags)}`", rounded(run.rate), f"{run.status.events:,}"])
    return {"rules": table(["Worker's flags", "Tweets a second", "Label events"], rows)}


def growth(rig: Rig) -> dict[str, str]:
    """Throughput and memory as users and backlogs grow."""
    million, rows = rig.scaled(1_000_000), []
    for workload in (
        Workload("20 tweets a user", 2 * million, million // 10),
        Workload("1 tweet a user", 2 * million, 2 * million),
        Workload("5 tweets a user", 5 * million, million),
        Workload("One user sends 90%", 5 * million, million // 10, hot_share=0.9),
        Workload("200 tweets a user", million, ceil(million / 200)),
    ):
        with rig.backlog(workload) as topic:
            run = rig.drain_lahjat(topic, workload.messages)
        assert run.status
        memory, users = run.megabytes, run.status.users
        quarters = [median(memory[at * len(memory) // 4 :][: ceil(len(memory) / 4)]) for at in range(4)]
        sizes = ", ".join(f"{size:.0f}" for size in quarters) + f"; {max(memory):.0f}"
        rows.append(
            [
                workload.name,
                f"{workload.messages:,}",
                f"{users:,}",
                rounded(run.rate),
                sizes,
                run.redis_bytes // users,
            ]
        )
    header = (
        "Workload",
        "Messages",
        "Users",
        "Tweets a second",
        "Worker's MB by quarter; peak",
        "Redis bytes a user",
    )
    return {"growth": table(header, rows)}


def _sizing(run: Drain) -> str:
    def cores(rate: int, name: str) -> float:
        return rate * run.cpu[name] / 1e6 / _HEADROOM

    rows = [
        [
            f"{rate:,}",
            ceil(rate / run.rate / _HEADROOM),
            f"{cores(rate, 'kafka'):.2f}",
            ceil(cores(rate, "redis")),
        ]
        for rate in (10_000, 100_000, 250_000, 500_000, 1_000_000)
    ]
    return table(["Tweets a second", "Workers, a core each", "Kafka cores", "Redis primaries"], rows)


def _draw(results: dict[Workload, dict[str, Drain]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.subplots()
    colours = {
        "lahjat": "#0b7a75",
        "Peer A": "#d98e32",
        "Peer A, whole words": "#ecc48f",
        "Peer B": "#8d8d8d",
    }
    for at, (name, colour) in enumerate(colours.items()):
        rates = [runs[name].rate / 1000 for runs in results.values()]
        bars = axes.barh([row + at * 0.21 for row in range(len(rates))], rates, 0.2, color=colour, label=name)
        axes.bar_label(bars, fmt="%.0f", padding=3, fontsize=8)
    axes.set_yticks([row + 0.31 for row in range(len(results))], [workload.name for workload in results])
    axes.set_xlabel("Thousand tweets a second, one process")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=100)
