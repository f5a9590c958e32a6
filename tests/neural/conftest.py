from functools import cache

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from lahjat.models import train_model
from lahjat.models.recipes import recipe_named
from tests.neural import task

SMALL = {
    "epochs": 6,
    "batch_size": 32,
    "learning_rate": 0.02,
    "embed_size": 16,
    "vector_epochs": 30,
    "dense_units": 16,
    "lstm_size": 16,
    "char_embed": 8,
    "filters": 16,
}

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def make_encoder(tmp_path_factory):
    """A tiny BERT with random weights."""

    def make(seed):
        folder = tmp_path_factory.mktemp("encoder")
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *task.WORDS]
        BertTokenizer({word: at for at, word in enumerate(vocabulary)}, do_lower_case=False).save_pretrained(
            folder
        )
        torch.manual_seed(seed)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        BertModel(
            BertConfig(vocab_size=len(vocabulary), max_position_embeddings=40, **sizes)
        ).save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def train(make_encoder):
    """Trains a small network of a recipe, by default on the made-up task."""
    small = SMALL | {"encoder": make_encoder(0)}

    def train(recipe, options=(), tweets=None, **arguments):
        known = {name: value for name, value in small.items() if name in recipe_named(recipe).defaults}
        return train_model(
            tweets or task.tweets(300), recipe=recipe, options=known | dict(options), **arguments
        )

    return train


@pytest.fixture(scope="session")
def trained(train):
    return cache(train)
