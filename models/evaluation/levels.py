"""The level at which gold labels and predictions can be compared."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from ..inputs.labels import FINE_TO_COARSE, Level, labels_at, level_of


@dataclass(frozen=True)
class Scale:
    level: Level | None  # None when no label is a place.
    is_pan: bool  # PAN has four regions: its Gulf takes in the Gulf of Aden.

    @classmethod
    def common(cls, gold: Collection[str], predicted: Collection[str], asked: Level | None = None) -> Self:
        """The coarsest of the two sides' levels and the one asked for."""
        levels = level_of(gold), level_of(predicted), asked
        level = next((level for level in reversed(FINE_TO_COARSE) if level in levels), None)
        return cls(level, levels[0] == "region" and {"Gulf of Aden", "Nile Basin"}.isdisjoint(gold))

    def lift(self, labels: Sequence[str]) -> list[str]:
        lifted = labels_at(labels, self.level) if self.level else list(labels)
        return ["Gulf" if label == "Gulf of Aden" else label for label in lifted] if self.is_pan else lifted
