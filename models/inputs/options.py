"""What users can say about their messages and files."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FieldPaths:
    user_path: str | None = None
    """For JSON of your own shape: the dotted path of the user's id, such as `author.id`."""
    text_path: str | None = None
    """The same, of the text."""
    id_path: str | None = None
    """The same, of the tweet's id."""

    def given(self) -> dict[str, str]:
        """The paths that are set, by field."""
        return {
            field: path
            for field in ("user", "text", "id", "label")
            if (path := getattr(self, f"{field}_path", None))
        }


@dataclass(frozen=True, kw_only=True)
class ReadOptions(FieldPaths):
    encoding: str = "utf-8"
    """The files' encoding, such as `cp1256` or `utf-16`."""
    label_path: str | None = None
    """The column or the dotted path of the gold label. In a table, the other paths name columns too."""
