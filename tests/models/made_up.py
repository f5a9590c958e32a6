"""Model-written tweets in three dialects, dealt at random from short word lists."""

import random
from dataclasses import replace

from hypothesis import strategies

from lahjat.models import Tweets

WORDS = {
    "Egypt": "ازيك عايز دلوقتي النهارده اوي كده ليه عشان ازاي بتاع خالص امبارح",
    "Iraq": "شلونك شكو ماكو هسه هواي كلش شنو اريد باچر خوش يمعود گلتلك",
    "Morocco": "واش بزاف ديال دابا مزيان بغيت علاش كيفاش شحال واخا غادي دراري",
}
COMMON = "اليوم البيت الناس الشغل السوق الطريق المدرسة الصبح"

# Any code point, lone surrogates too, but mostly those that the normaliser treats specially.
ANY_TEXT = strategies.text(
    strategies.one_of(
        strategies.characters(exclude_categories=()),
        strategies.characters(min_codepoint=0x600, max_codepoint=0x6FF),
        strategies.characters(min_codepoint=0xFB50, max_codepoint=0xFEFF),
        strategies.sampled_from("اااوويلله :/.w\u0653\u0654\u0655\u200cﷺ\0\ud83d"),
    ),
    max_size=60,
)


def made_up(each, *, per_user=0, noise=0.0, seed=0, words=WORDS):
    """`each` tweets for every label. A share `noise` of the dialect words is another label's."""
    chance, texts, labels = random.Random(seed), [], []
    for label in words:
        for _ in range(each):
            sources = [chance.choice(list(words)) if chance.random() < noise else label for _ in range(3)]
            chosen = [chance.choice(words[source].split()) for source in sources]
            texts.append(" ".join(chosen + chance.sample(COMMON.split(), 2)))
            labels.append(label)
    users = [f"u{row // per_user}" if per_user else "" for row in range(len(texts))]
    return replace(Tweets.of(texts), labels=labels, users=users)


def accuracy(model, tweets):
    best = model.score(tweets).values.argmax(axis=1)
    return sum(model.card.labels[at] == label for at, label in zip(best, tweets.labels, strict=True)) / len(
        best
    )
