"""A classification layer on the average of a tweet's word vectors."""

from typing import ClassVar

from .readers import Options
from .recipe import HEAD_TRAINING, Head
from .vectors import VECTOR_OPTIONS, MeanSubwordVector, MeanVector


class AraVecHead(Head):
    defaults: ClassVar[Options] = {**HEAD_TRAINING, **VECTOR_OPTIONS}
    readers = (MeanVector,)


class FastTextHead(Head):
    defaults: ClassVar[Options] = AraVecHead.defaults
    readers = (MeanSubwordVector,)
