"""The choice of rule, and its numbers."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import LahjatError

RuleName = Literal["evidence", "weighted", "threshold", "majority"]


@dataclass(frozen=True, kw_only=True)
class RuleSettings:
    rule: RuleName = "evidence"
    """How tweets vote, and when the votes make a label."""
    enter_margin: float = 2.25
    """Rule evidence: the lead over the runner-up that gives a user a label."""
    switch_margin: float = 1.3
    """Rule evidence: the lead over the present label that replaces it."""
    weight_steps: int = 5
    """Rule weighted: the rarest label weighs this much more than the commonest, which weighs 1."""
    retweet_weight: int = 8
    """Rule weighted: the weight of a retweet."""
    unavailable_weight: int = 1
    """Rule weighted: the weight of a tweet whose text is lost."""
    threshold_label: str = "Saudi_Arabia"
    """Rule threshold: the label that needs more than a majority."""
    threshold_percent: int = 75
    """Rule threshold: the share of the votes that it needs."""

    def __post_init__(self) -> None:
        if self.rule not in (names := get_args(RuleName)):
            raise LahjatError(f"There is no rule {self.rule!r}. Choose one of: {', '.join(names)}.")
        for name, value in vars(self).items():
            if not isinstance(value, str) and not 0 <= value <= 100:
                raise LahjatError(f"--{name.replace('_', '-')} is {value}: it must be from 0 to 100.")
