"""The papers' embedding and neural recipes. Their libraries come with the extras `neural` and `bert`.

Readers turn texts into numbers, an encoder makes one vector of each tweet, and one loop trains them all.
"""
