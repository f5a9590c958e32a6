"""The namespace config: its topics, its partitions and its newest rule."""

from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

import orjson
from pydantic import TypeAdapter

from lahjat.models import Card, LahjatError, Rule, RuleSettings

from ..kafka.topics import Topics
from ..settings import ROLES, Settings
from .format import FORMAT, require_format
from .store import Store

_CARDS = TypeAdapter(Card)
_DECIDING = "name", "recipe", "labels", "counts", "calibration"


@dataclass(frozen=True)
class NamespaceConfig:
    rule: Rule  # That of the worker that started last.
    partitions: int
    version: int = 0  # Rises with each worker that starts. The highest wins.
    topics: dict[str, tuple[str, ...]] = field(default_factory=dict)  # By role, the names.
    ids: dict[str, str] = field(default_factory=dict)  # By topic name.
    predictions: tuple[str, ...] = ()  # Every topic that a worker has published predictions to.
    old_labels: tuple[str, ...] = ()  # Those of format 1's votes and tallies, which do not name them.
    restoring: bool = False
    format: int = FORMAT

    @classmethod
    async def stored(cls, store: Store) -> NamespaceConfig | None:
        """None before the first worker."""
        if (stored := await store.config()) is None:
            return None
        try:
            return cls.parse(stored)
        except ValueError, TypeError, KeyError, AttributeError:
            raise LahjatError(
                f"The key {store.settings.namespace}:config is not lahjat's. Use another --namespace."
            ) from None

    @classmethod
    async def required(cls, store: Store) -> NamespaceConfig:
        if (config := await cls.stored(store)) is None:
            raise LahjatError(
                "No worker has run in this namespace. Check --namespace and --redis, or run `lahjat worker`."
            )
        config.require_restored()
        return config

    @staticmethod
    @lru_cache(maxsize=4)
    def parse(stored: bytes) -> NamespaceConfig:
        """Fields that it does not know are passed over, and missing ones have their defaults."""
        fields = orjson.loads(stored)
        require_format(fields.get("format"), "The state in Redis")
        rule = parse_rule(orjson.dumps(fields["rule"]))
        if fields["format"] == 1:
            return NamespaceConfig(rule, fields["partitions"], old_labels=rule.card.labels, format=1)
        return NamespaceConfig(
            rule,
            fields["partitions"],
            fields["version"],
            {role: tuple(names) for role, names in fields["topics"].items()},
            fields["ids"],
            tuple(fields["predictions"]),
            tuple(fields["old_labels"]),
            fields["restoring"],
        )

    def dump(self) -> bytes:
        return orjson.dumps(vars(self) | {"rule": rule_fields(self.rule)})

    def require_restored(self) -> None:
        if self.restoring:
            raise LahjatError(
                "A restore of this namespace has not finished. Wait for it, or run `lahjat restore` again."
            )

    def id_of(self, role: str) -> str | None:
        return self.ids.get(self.topics[role][0]) if role in self.topics else None


def topic_names(settings: Settings) -> dict[str, tuple[str, ...]]:
    """As `NamespaceConfig.topics`."""
    return {role: (settings.topic(role),) for role in ROLES} | {"tweets": tuple(settings.tweets_topics)}


def topic_ids(topics: Topics) -> dict[str, str]:
    return {one.name: one.id for one in (*topics.tweets, topics.votes, topics.labels, topics.rejects)}


def rule_fields(rule: Rule) -> dict[str, Any]:
    """Without the card's account of the training, which could make a rule too large for a record."""
    card = {name: value for name, value in asdict(rule.card).items() if name in _DECIDING}
    return {"card": card, "settings": asdict(rule.settings), "columns": rule.columns}


def dump_rule(rule: Rule) -> bytes:
    return orjson.dumps(rule_fields(rule))


@lru_cache(maxsize=16)
def parse_rule(stored: bytes) -> Rule:
    """The same bytes give the same object, which has worked out its tables already."""
    fields = orjson.loads(stored)
    settings = RuleSettings.stored(fields["settings"])
    return Rule(_CARDS.validate_python(fields["card"]), settings, tuple(fields.get("columns", ())))
