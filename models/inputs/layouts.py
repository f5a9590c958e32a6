"""Which column of a table holds what, judged from its first lines."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mode

from ..errors import LahjatError
from .labels import canonical, level_of
from .options import ReadOptions
from .sources import Source

# Each field's headers, best first, as `_plain` writes them.
_HEADERS = {
    "text": "fulltext text tweettext tweetcontent rawcontent tweet content sentence sent body النص التغريدة",
    "user": "user userid authorid author screenname username handle المستخدم",
    "id": "tweetid idstr id statusid",
    "name": "screenname username handle name",
    "retweet": "retweet isretweet",
    "features": "features",
    "label": "provincelabel province countrylabel labelcountryofuser country dialect label region اللهجة",
}
_DELIMITERS = "\t,;|"
_TABLE_SUFFIXES = ".csv", ".tsv", ".tab"
_ARABIC = re.compile("[\u0600-\u06ff\ufb50-\ufefc]")
_CODE = re.compile(r"[\w .'-]{0,40}", re.ASCII)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    columns: dict[str, int]  # By field, except for the label.
    labels: Sequence[int] = ()
    header: list[str] = field(default_factory=list)
    skip: int = 0  # The lines above the first row.
    quoted: bool = True  # Whether `"` may be more than text.

    @property
    def lists_users(self) -> bool:
        """Whether this is like MADAR's user-label file: users, their labels and nothing else."""
        named = sum(bool(cell.strip()) for cell in self.header)
        return self.columns.keys() - {"name"} == {"user"} and named == 1 + len(self.labels)


def layout_of(source: Source, lines: Sequence[str], options: ReadOptions) -> Layout | None:
    """None stands for plain lines of text."""
    is_table = source.suffix in _TABLE_SUFFIXES
    filled = [
        (skip, line.rstrip("\r")) for skip, line in enumerate(lines, 1) if line.strip(_DELIMITERS + ' "\r')
    ]
    headed = [
        layout
        for skip, line in filled[:20]
        for delimiter in _DELIMITERS
        if (layout := _by_header(_cells(line, delimiter), delimiter, skip, options))
        # A lone known word further down is more likely someone's tweet.
        and (_known(layout) > 1 or ("text" in layout.columns and (is_table or skip == filled[0][0])))
    ]
    if headed:
        return _unambiguous(source, max(headed, key=lambda layout: (_known(layout), layout.width)), options)
    return _without_header(source, [line for _, line in filled[:200]], is_table)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000].replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))


def _plain(header: str) -> str:
    """`#2 Tweet ID`, `#2_tweetid` and `tweet_id` are one header."""
    return re.sub(r"^\W*#\d+|(?<=features) ale,.*|[\W_]", "", header.casefold())


def _known(layout: Layout) -> int:
    return len({*layout.columns.values(), *layout.labels})


def _by_header(cells: list[str], delimiter: str, skip: int, options: ReadOptions) -> Layout | None:
    headers = list(map(_plain, cells))
    wanted = {name: known.split() for name, known in _HEADERS.items()}
    wanted |= {name: [_plain(path)] for name, path in options.given().items() if _plain(path) in headers}
    found = {name: [headers.index(h) for h in known if h in headers] for name, known in wanted.items()}
    labels = found.pop("label")
    columns = {name: places[0] for name, places in found.items() if places}
    if columns.get("id") == columns.get("user", -1):
        del columns["id"]
    if "user" in columns and "#" in cells[columns["user"]]:
        columns.setdefault("name", columns["user"])  # MADAR's users are handles.
    return Layout(delimiter, len(cells), columns, labels, cells, skip) if columns else None


def _unambiguous(source: Source, layout: Layout, options: ReadOptions) -> Layout:
    headers = list(map(_plain, layout.header))
    for name, path in options.given().items():
        if _plain(path) not in headers and not layout.lists_users:
            known = ", ".join(layout.header)
            raise LahjatError(f"{source.name} has no column {path}. Set --{name}-path to one of: {known}.")
    for column in (*layout.columns.values(), *layout.labels):
        if headers.count(headers[column]) > 1:
            raise source.error(layout.skip, f"Two columns are named {layout.header[column]}. Rename one.")
    return layout


def _without_header(source: Source, lines: list[str], is_table: bool) -> Layout | None:
    """Text and a label (MADAR subtask 1, QADI), or something short and then text."""
    for delimiter in "\t,;" if is_table else "\t":
        trimmed = [line.rstrip(delimiter) for line in lines]
        quoted = delimiter != "\t" or all(
            cell[:1] == '"' for line in trimmed[:1] for cell in line.split("\t")
        )
        rows = [_cells(line, delimiter) if quoted else line.split(delimiter) for line in trimmed]
        widths = [len(row) for row in rows if len(row) > 1]
        if 2 * len(widths) <= len(rows):
            continue
        for text, other in (0, 1), (1, 0):
            codes = [row[other].strip() for row in rows if len(row) == 2]
            if len(rows[0]) == 2 and all(map(_CODE.fullmatch, codes)) and _is_row(rows[0][text], codes):
                labels = [other] if text == 0 or level_of(map(canonical, codes)) else []
                return Layout(delimiter, 2, {"text": text}, labels, quoted=quoted)
        # Arabic on both sides of a comma is one text.
        if len(rows) > 1 and (delimiter == "\t" or not all(map(_ARABIC.search, rows[0]))):
            raise LahjatError(
                f"{source.name} has {mode(widths)} columns, and no header that names the text. "
                "Add a header such as `user,text,label`, or name your column with --text-path."
            )
    return Layout("\t", 1, {"text": 0}) if source.suffix == ".csv" else None


def _is_row(text: str, codes: list[str]) -> bool:
    """Whether the first line holds a tweet, rather than headers that lahjat does not know."""
    return bool(_ARABIC.search(text) or level_of([canonical(codes[0])]) or codes[0] in codes[1:])
