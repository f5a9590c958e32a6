"""The networks of Talafha et al. (2019). Their defaults are the settings of its table 2."""

from collections.abc import Sequence
from typing import ClassVar

from ...errors import LahjatError
from . import encoders
from .encoders import Encoder
from .readers import KnownWords, Letters, Options, Reader
from .recipe import TRAINING, Neural
from .vectors import VECTOR_OPTIONS, SubwordVectors, WordVectors

_DENSE = {**TRAINING, "dense_units": 256}


class FastText(Neural):
    defaults: ClassVar[Options] = {**TRAINING, "embed_size": 100, "batch_size": 256, "learning_rate": 0.005}
    readers = (KnownWords,)

    @classmethod
    def encoder(cls, options: Options, sizes: Sequence[int]) -> Encoder:
        return encoders.WordBag(sizes[0], options["embed_size"])


class SepCnn(Neural):
    defaults: ClassVar[Options] = {**_DENSE, **VECTOR_OPTIONS, "filters": 128, "kernel": 4, "blocks": 3}
    readers = (WordVectors,)

    @classmethod
    def encoder(cls, options: Options, sizes: Sequence[int]) -> Encoder:
        return encoders.SeparableCnn(sizes[0], options["filters"], options["kernel"], options["blocks"])


class Lstm(Neural):
    defaults: ClassVar[Options] = {**_DENSE, **VECTOR_OPTIONS, "lstm_size": 512}
    readers: ClassVar[Sequence[type[Reader]]] = (WordVectors,)
    both_ways: ClassVar[bool] = False

    @classmethod
    def encoder(cls, options: Options, sizes: Sequence[int]) -> Encoder:
        return encoders.Lstm(sizes[0], options["lstm_size"], both_ways=cls.both_ways)


class BiLstm(Lstm):
    both_ways = True


class LstmOnFastText(Lstm):
    readers = (SubwordVectors,)


class CharCnn(Neural):
    defaults: ClassVar[Options] = {**_DENSE, "char_embed": 128, "filters": 64, "kernels": "3,3,4"}
    readers = (Letters,)

    @classmethod
    def encoder(cls, options: Options, sizes: Sequence[int]) -> Encoder:
        return encoders.CharacterCnn(sizes[0], options["char_embed"], options["filters"], _kernels(options))


class CharCnnLstm(Neural):
    defaults: ClassVar[Options] = {**CharCnn.defaults, **Lstm.defaults}
    readers = Letters, WordVectors

    @classmethod
    def encoder(cls, options: Options, sizes: Sequence[int]) -> Encoder:
        return encoders.SideBySide(CharCnn.encoder(options, sizes[:1]), Lstm.encoder(options, sizes[1:]))


class CharWordCnn(Neural):
    defaults: ClassVar[Options] = {**CharCnnLstm.defaults, "kernels": "6,5,4,3,2"}
    readers = Letters, WordVectors

    @classmethod
    def encoder(cls, options: Options, sizes: Sequence[int]) -> Encoder:
        spelling = options["char_embed"], options["filters"], _kernels(options)
        return encoders.SpelledWordCnn(sizes[0], *spelling, sizes[1], options["lstm_size"])


def _kernels(options: Options) -> list[int]:
    sizes = options["kernels"].strip("[]").split(",")
    if not all(size.strip().isdecimal() and int(size) for size in sizes):
        raise LahjatError(
            f"Option kernels is {options['kernels']}: it must list sizes above 0, such as 3,3,4."
        )
    return list(map(int, sizes))
