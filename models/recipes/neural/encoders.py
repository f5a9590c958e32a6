"""The layers that make one vector of a tweet. Padding is masked, so its neighbours in a batch don't count."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .readers import SPACE, Padded

_DROPOUT = 0.2


class Encoder(nn.Module):
    size: int  # Of the vector that it makes.


def _window(values: Tensor, mask: Tensor, kernel: int) -> list[Tensor]:
    """[tweet, place, feature] once for each shift of a kernel, with zeros past a tweet's ends."""
    padded = nn.functional.pad(values * mask, (0, 0, kernel // 2, (kernel - 1) // 2))
    return [padded[:, shift : shift + values.shape[1]] for shift in range(kernel)]


def _pooled(values: Tensor, mask: Tensor) -> Tensor:
    """Each feature's maximum, centred: inputs that are all positive can switch off a whole hidden layer."""
    return nn.functional.layer_norm((values * mask).amax(1), values.shape[2:])


class Convolution(nn.Module):
    """As one matrix product, which on a CPU is quicker than Conv1d at these sizes."""

    def __init__(self, features: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.layer, self.kernel = nn.Linear(features * kernel, filters), kernel

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        return self.layer(torch.cat(_window(values, mask, self.kernel), 2))


class SeparableConvolution(nn.Module):
    """Convolves each feature on its own, and then mixes the features."""

    def __init__(self, features: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.along = nn.Parameter(torch.randn(kernel, features) / kernel**0.5)
        self.across = nn.Linear(features, filters)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        shifts = zip(_window(values, mask, len(self.along)), self.along, strict=True)
        return self.across(sum(shifted * weights for shifted, weights in shifts))


class Standardised(Encoder):
    """A vector that its reader has already made, with each feature on the same scale."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.norm, self.size = nn.BatchNorm1d(features, affine=False, momentum=None), features

    def forward(self, tweets: Padded) -> Tensor:
        return self.norm(tweets.values[:, 0])


class WordBag(Encoder):
    """The average of embeddings that are learnt from the labels alone."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.embedding, self.size = nn.Embedding(words, size), size
        nn.init.uniform_(self.embedding.weight, -1 / size, 1 / size)

    def forward(self, words: Padded) -> Tensor:
        return (self.embedding(words.values) * words.mask).sum(1) / words.mask.sum(1).clamp(min=1)


class SeparableCnn(Encoder):
    def __init__(self, features: int, filters: int, kernel: int, blocks: int) -> None:
        super().__init__()
        widths, self.size = [features] + [filters] * (blocks - 1), filters
        self.blocks = nn.ModuleList(SeparableConvolution(width, filters, kernel) for width in widths)

    def forward(self, words: Padded) -> Tensor:
        values = words.values
        for block in self.blocks:
            values = block(values, words.mask).relu()
        return _pooled(values, words.mask)


class Lstm(Encoder):
    """The state after the last word and, both ways, after reading back to the first."""

    def __init__(self, features: int, size: int, *, both_ways: bool = False) -> None:
        super().__init__()
        self.ways = nn.ModuleList(nn.LSTM(features, size, batch_first=True) for _ in range(1 + both_ways))
        self.size = size * len(self.ways)

    def forward(self, words: Padded) -> Tensor:
        # Indexing, where packed sequences would miss PyTorch's fast CPU kernel.
        values, device = words.values, words.values.device
        tweets, places = (torch.arange(size, device=device) for size in values.shape[:2])
        last = (words.mask.sum((1, 2)).long() - 1).clamp(min=0)
        states = []
        for backward, lstm in enumerate(self.ways):
            ordered = values[tweets[:, None], (last[:, None] - places).clamp(min=0)] if backward else values
            states.append(lstm(ordered)[0][tweets, last])
        return torch.cat(states, 1)


class CharacterCnn(Encoder):
    """Convolutions one upon another, each with batch normalisation."""

    def __init__(self, letters: int, embed: int, filters: int, kernels: Sequence[int]) -> None:
        super().__init__()
        self.embedding, self.size = nn.Embedding(letters, embed), filters
        self.layers = nn.ModuleList(
            Convolution(filters if depth else embed, filters, kernel) for depth, kernel in enumerate(kernels)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(filters) for _ in kernels)

    def forward(self, letters: Padded) -> Tensor:
        values = self.embedding(letters.values)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            values = norm(layer(values, letters.mask).flatten(0, 1)).unflatten(0, values.shape[:2]).relu()
        return _pooled(values, letters.mask)


class SideBySide(Encoder):
    def __init__(self, of_letters: Encoder, of_words: Encoder) -> None:
        super().__init__()
        self.of_letters, self.of_words, self.size = of_letters, of_words, of_letters.size + of_words.size

    def forward(self, letters: Padded, words: Padded) -> Tensor:
        return torch.cat([self.of_letters(letters), self.of_words(words)], 1)


class SpelledWordCnn(Encoder):
    """Each word's vector with the strongest patterns in its letters, through a convolution and an LSTM."""

    def __init__(
        self, letters: int, embed: int, filters: int, kernels: Sequence[int], features: int, size: int
    ) -> None:
        super().__init__()
        self.embedding, self.size = nn.Embedding(letters, embed), size
        self.patterns = nn.ModuleList(Convolution(embed, filters, kernel) for kernel in kernels)
        self.across_words = Convolution(features + filters * len(kernels), size, kernel=3)
        self.lstm = Lstm(size, size)

    def forward(self, letters: Padded, words: Padded) -> Tensor:
        embedded = self.embedding(letters.values)
        found = torch.cat([layer(embedded, letters.mask) for layer in self.patterns], 2) * letters.mask
        owners = (letters.values == SPACE).cumsum(1)[..., None].expand_as(found)
        spelled = found.new_zeros(*words.values.shape[:2], found.shape[2])
        joined = torch.cat([words.values, spelled.scatter_reduce(1, owners, found, "amax")], 2)
        return self.lstm(Padded(self.across_words(joined, words.mask).relu() * words.mask, words.mask))


class Network(nn.Module):
    """An encoder, a hidden layer if it is given a size, and a score for each label."""

    def __init__(self, encoder: Encoder, hidden: int | None, labels: int) -> None:
        super().__init__()
        layers = [nn.Linear(encoder.size, hidden), nn.ReLU(), nn.Dropout(_DROPOUT)] if hidden else []
        self.encoder, self.head = encoder, nn.Sequential(*layers, nn.Linear(hidden or encoder.size, labels))

    def forward(self, *inputs: Padded) -> Tensor:
        return self.head(self.encoder(*inputs))
