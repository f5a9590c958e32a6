"""The built-in sample, in the layout of MADAR subtask 2.

A language model wrote its tweets and chose their labels, and its users are invented. It shows that things
run, and is never used for an accuracy figure.
"""

from pathlib import Path

SAMPLE = Path(__file__).with_name("sample-model-written.tsv")
