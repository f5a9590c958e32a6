"""Results as Markdown."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def rounded(rate: float) -> str:
    """To three digits, which is more than two runs agree on."""
    return f"{float(f'{rate:.3g}'):,.0f}"
