"""A made-up task: each country has its own words, among words that all share."""

import random
from dataclasses import replace

from lahjat.models import Tweets

OWN = {
    "Egypt": ["عايز", "دلوقتي", "ازيك", "النهارده"],
    "Iraq": ["شلونك", "هواية", "شكو", "ماكو"],
    "Morocco": ["بزاف", "دابا", "ديالي", "واخا"],
}
SHARED = ["الناس", "اليوم", "البيت", "الشغل", "كتاب", "طريق", "مدرسة", "سوق"]
WORDS = [*SHARED, *(word for words in OWN.values() for word in words)]


def tweets(count, seed=0):
    chance, texts = random.Random(seed), []
    labels = [sorted(OWN)[at % len(OWN)] for at in range(count)]
    for label in labels:
        words = chance.choices(OWN[label], k=3) + chance.choices(SHARED, k=chance.randint(1, 4))
        texts.append(" ".join(chance.sample(words, len(words))))
    return replace(Tweets.of(texts), labels=labels)


def accuracy(model):
    unseen = tweets(150, seed=1)
    best = model.score(unseen).values.argmax(axis=1)
    return sum(model.card.labels[at] == label for at, label in zip(best, unseen.labels, strict=True)) / 150
