"""A column of labels or users as numbers, so that a million rows cost no Python."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Coded:
    """Row i is `names[codes[i]]`. A name may stand twice."""

    names: Sequence[str]
    codes: NDArray[np.integer]

    @classmethod
    def of(cls, values: Sequence[str]) -> Self:
        """With each name once, in the order of their first rows."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
        return cls(list(numbers), codes)

    def renamed(self, rename: Callable[[Sequence[str]], Sequence[str]]) -> Self:
        """With each new name once."""
        new = self.of(rename(self.names))
        return type(self)(new.names, new.codes[self.codes])

    def among(self, names: Sequence[str]) -> NDArray[np.int64]:
        """Each row's place in other names; -1 if it is not there."""
        numbers = {name: at for at, name in enumerate(names)}
        return np.array([numbers.get(name, -1) for name in self.names], np.int64)[self.codes]

    def equals(self, other: Coded) -> NDArray[np.bool_]:
        names = list({*self.names, *other.names})
        return self.among(names) == other.among(names)

    @property
    def given(self) -> NDArray[np.bool_]:
        """Which rows are not the empty string."""
        return self.among([""]) < 0

    def tolist(self) -> list[str]:
        return np.array(self.names, object)[self.codes].tolist()

    def __getitem__(self, rows: NDArray) -> Self:
        return type(self)(self.names, self.codes[rows])

    def __len__(self) -> int:
        return len(self.codes)
