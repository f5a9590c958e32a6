"""An evaluation's figures as a table, and as one HTML page that needs nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from math import log
from pathlib import Path
from string import Template

from ..places import place_of
from .metrics import Figures

Point = tuple[float, float]

_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 12, 400, 260
_PERCENTS = [(share / 100, f"{share}%") for share in range(0, 101, 20)]


def summary(figures: Figures) -> list[dict[str, str]]:
    """One row for the tweets, and one for the users under each rule."""
    scored = [("tweets", figures["tweets"]), *((f"users: {rule}", f) for rule, f in figures["users"].items())]
    return [
        {
            "scored": name,
            "count": f"{row['count']:,}",
            "macro-F1": _with_interval(row, "macro_f1"),
            "accuracy": _with_interval(row, "accuracy"),
            "MADAR P/R/F1": "{precision:.2f}/{recall:.2f}/{macro_f1:.2f}".format(**row["madar"]),
            "labelled": f"{row['labelled']:.1f}%",
            "changes": _optional(row.get("changes_per_user"), 2),
            "cal. error": _optional(row["calibration_error"], 3),
        }
        for name, row in scored
    ]


def _with_interval(row: Figures, name: str) -> str:
    return "{:.2f} ({:.1f}-{:.1f})".format(row[name], *row["intervals"][name])


def _optional(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def html_report(figures: Figures, sources: Iterable[object], rule: str) -> str:
    """`rule` is the one whose confusion matrix and calibration are shown."""
    rows, users = summary(figures), figures["users"]
    shown = {"Tweets": figures["tweets"]} | ({f"Users, rule {rule}": users[rule]} if users else {})
    reliability = {
        name: [(held["confidence"], held["right"]) for held in row["calibration"] if held["count"] >= 5]
        for name, row in shown.items()
    }
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        model=escape(figures["model"]),
        level=escape(figures["level"] or "their own"),
        sources=escape(", ".join(map(str, sources))),
        summary=_row("th", rows[0]) + "".join(_row("td", row.values()) for row in rows),
        learning=_learning(users) if users else "<p>The tweets name no users.</p>",
        calibration=_chart(reliability, _PERCENTS, "confidence", diagonal=True),
        confusion="".join(
            f"<h3>{escape(name)}</h3>{_matrix(row['confusion'])}" for name, row in shown.items()
        ),
    )


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"


def _learning(users: Figures) -> str:
    curves = {
        rule: row["accuracy_by_tweets_seen"] for rule, row in users.items() if "changes_per_user" in row
    }
    steps = [seen for seen, _ in next(iter(curves.values()))]
    span = log(steps[-1]) or 1
    lines = {
        rule: [(log(seen) / span, right / 100) for seen, right in curve] for rule, curve in curves.items()
    }
    return _chart(lines, [(log(seen) / span, str(seen)) for seen in steps], "tweets seen for each user")


def _chart(
    lines: Mapping[str, Sequence[Point]],
    ticks: Sequence[tuple[float, str]],
    axis: str,
    diagonal: bool = False,
) -> str:
    """Accuracy against something. Both run from 0 to 1."""

    def at(x: float, y: float) -> Point:
        return round(_LEFT + x * _WIDTH, 1), round(_TOP + (1 - y) * _HEIGHT, 1)

    def line(style: str, points: Iterable[Point]) -> str:
        return '<polyline class="{}" points="{}"/>'.format(
            style, " ".join("{},{}".format(*at(*p)) for p in points)
        )

    def text(style: str, x: float, y: float, words: str) -> str:
        return '<text class="{}" x="{}" y="{}">{}</text>'.format(style, *at(x, y), escape(words))

    parts = [line("grid", [(0, y), (1, y)]) + text("y", -0.02, y, words) for y, words in _PERCENTS]
    parts += [text("x", x, -0.07, words) for x, words in ticks] + [text("x", 0.5, -0.15, axis)]
    parts += [line("ideal", [(0, 0), (1, 1)])] if diagonal else []
    for number, points in enumerate(lines.values()):
        dots = "".join('<circle cx="{}" cy="{}" r="3"/>'.format(*at(*point)) for point in points)
        parts.append(f'<g class="s{number}">{line("series", points)}{dots}</g>')
    legend = "".join(f'<li class="s{number}">{escape(name)}</li>' for number, name in enumerate(lines))
    svg = f'<svg viewBox="0 0 470 320" role="img" aria-label="Accuracy against {axis}">{"".join(parts)}</svg>'
    return f'{svg}<ul class="legend">{legend}</ul>'


def _matrix(confusion: Mapping[str, Mapping[str, int]]) -> str:
    def by_region(label: str) -> tuple[bool, str, str]:
        return not label, place_of(label).region or "", label

    columns = sorted({*confusion, *(label for row in confusion.values() for label in row)}, key=by_region)
    head = "".join(f'<th scope="col"><span>{escape(label or "no label")}</span></th>' for label in columns)
    body = []
    for gold in sorted(confusion, key=by_region):
        row, total = confusion[gold], sum(confusion[gold].values())
        cells = "".join(_cell(row.get(label, 0), total, label == gold) for label in columns)
        body.append(f'<tr><th scope="row">{escape(gold)}</th>{cells}</tr>\n')
    return f'<div class="wide"><table class="matrix"><tr><td></td>{head}</tr>\n{"".join(body)}</table></div>'


def _cell(count: int, total: int, is_right: bool) -> str:
    style = "right" if is_right else "wrong"
    return f'<td class="{style}" style="--share:{count / total:.2f}">{count}</td>' if count else "<td></td>"
