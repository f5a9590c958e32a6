"""Tweets from a table's columns, whether its cells are strings, as in CSV, or typed, as in Parquet."""

import ast
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

import orjson

from .columns import Parsed, Reject, checked
from .fields import Column, Node, find, ranks_of
from .layouts import Layout
from .options import Wanted

# What pandas, R, databases and spreadsheets write where there is no value.
_NO_LABEL = (
    "",
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "<NA>",
    "NULL",
    "#N/A",
    "#NAME?",
    "#VALUE!",
    "#REF!",
    "#DIV/0!",
)
_MISSING = *_NO_LABEL, "None", "null", "<NIL>"
_BLANKS: dict[str, dict[Any, Any]] = {
    # With None, a missing id would fall back on the handle, and make one user two.
    "user": dict.fromkeys([*_MISSING, None], ""),
    "label": dict.fromkeys(_NO_LABEL, ""),
    "original_id": dict.fromkeys([*_MISSING, "0", "-1", "False", "false", "FALSE"]),
    "other": dict.fromkeys(_MISSING),
}
_FLAGS = {
    "false": False,
    "0": False,
    "0.0": False,
    "no": False,
    "true": True,
    "1": True,
    "1.0": True,
    "yes": True,
}


def parse_table(
    layout: Layout, cells: Callable[[int], Column], positions: Sequence[int], wanted: Wanted, own: Column = ()
) -> Parsed:
    """`cells` gives the column with a number."""
    cells = cache(cells)

    def column(at: int, node: Node) -> Column:
        values = cells(at)
        if node.inside and _holds_printed(values):
            values = list(map(cache(_unprinted), values))
        return _typed(values, node.ranks)

    # A column that the user gave for one field is not also another, as `id` would be for users' ids.
    taken = {at for field, at in layout.given.items() if field != "name"}
    found = find(
        [(name, at) for at, name in enumerate(layout.header) if at not in taken or "name" in ranks_of(name)],
        column,
    )
    given = {field: _typed(cells(at), [field]) for field, at in layout.given.items()}
    for field in given:
        found.pop(field, None)
    found["text"].append((0, [""] * len(positions)))  # A missing text is an empty tweet.
    parsed = checked(found, given, positions, wanted, own)
    doubts = {
        position: Reject(position, "", _doubt(layout, field, at, other))
        for field, at, other in layout.twins()
        for position, one, two in zip(positions, cells(at), cells(other), strict=True)
        if one != two and two not in (None, "") and str(one).removesuffix(".0") != str(two).removesuffix(".0")
    }
    return parsed.without(list(doubts.values()))


def _doubt(layout: Layout, field: str, at: int, other: int) -> str:
    first, second = layout.header[at].strip(), layout.header[other].strip()
    choices = f"{first} or {second}" if first != second else f"{at + 1} or {other + 1}, the column's number"
    return f"Two columns are named {first}, and they differ. Set --{field}-path to {choices}."


def _typed(values: Column, fields: Collection[str]) -> Column:
    """Cells as JSON would have them."""
    field = next(iter(fields), "other")
    if field in ("text", "name"):
        return values
    try:
        distinct = set(values)
    except TypeError:
        return [v if type(v) in (dict, list) else _typed([v], fields)[0] for v in values]
    if field in ("features", "retweet"):
        convert = _numbers if field == "features" else _flag
        changes = {value: convert(value) for value in distinct if type(value) is str}
    else:
        changes = _BLANKS.get(field, _BLANKS["other"])
    return values if distinct.isdisjoint(changes) else list(map(changes.get, values, values, strict=True))


def _flag(cell: str) -> bool | str | None:
    return None if cell in _MISSING else _FLAGS.get(cell.lower(), cell)


def _numbers(cell: str) -> Any:
    try:
        return None if cell in _MISSING else orjson.loads(f"[{cell.strip('[] ')}]")
    except orjson.JSONDecodeError:
        return cell


def _holds_printed(values: Column) -> bool:
    try:
        joined = "".join(values)
    except TypeError:
        return any(type(value) is str for value in values) and set(map(type, values)).isdisjoint((dict, list))
    return "{" in joined or "[" in joined or "(" in joined


def _unprinted(cell: Any) -> Any:
    """An object or a list that pandas printed into a cell, as Python or as JSON."""
    try:
        node = (
            ast.parse(cell, mode="eval").body
            if type(cell) is str and cell.endswith(("}", "]", ")"))
            else None
        )
        value = _constants(node)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return cell
    return value if type(value) is list or (value and type(value) is dict) else cell


def _constants(node: ast.expr | None) -> Any:
    """Unlike `literal_eval`, this passes over such values as `datetime.datetime(…)`."""
    match node:
        case ast.Constant(value):
            return (
                value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                if type(value) is str
                else value
            )
        case ast.List(elements):
            return list(map(_constants, elements))
        case ast.Dict(keys, values):
            return {str(_constants(key)): _constants(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(keywords=keywords):
            return {keyword.arg: _constants(keyword.value) for keyword in keywords}
    return None
