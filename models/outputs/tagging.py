"""Tagging the tweets that a Python program holds, as dicts or as a data frame."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, overload

from ..errors import LahjatError
from ..folder import load_model
from ..inputs.objects import tweets_from
from ..inputs.options import FieldPaths, python_errors
from ..model import Model
from ..prediction import MIN_CONFIDENCE, Prediction, predictions
from ..voting.events import UserRecord
from ..voting.settings import RuleName, RuleSettings, in_python
from ..voting.tagger import Tagger
from .fields import prediction_fields

if TYPE_CHECKING:
    from .frames import Frame


class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


Dicts = Iterable[Mapping[str, Any]]
AnyModel = Model | Path | str | None
AnyRule = RuleName | RuleSettings


@overload
def tag_users[FrameT: _HasColumns](
    tweets: FrameT, *, model: AnyModel = ..., rule: AnyRule = ..., **paths: str
) -> FrameT: ...
@overload
def tag_users(
    tweets: Dicts, *, model: AnyModel = ..., rule: AnyRule = ..., **paths: str
) -> list[UserRecord]: ...
def tag_users(tweets: Any, *, model: AnyModel = None, rule: AnyRule = "evidence", **paths: str) -> Any:
    """Each user's record, as the stream would end up.

    Tweets are dicts in any shape that the topic takes, or a pandas or Polars frame, which gives a frame that
    starts with its own user column. `user_path`, `text_path` and `id_path` name fields that are not found.
    """
    with python_errors():
        tagger = Tagger(_loaded(model), RuleSettings(rule=rule) if isinstance(rule, str) else rule)
        for warning in tagger.rule.settings.warnings():
            warnings.warn(in_python(warning), stacklevel=2)
        frame, users = _frame(tweets, FieldPaths(**paths)), list[str]()
        for batch in frame.batches(need_user=True) if frame else tweets_from(tweets, FieldPaths(**paths)):
            tagger.add(batch)
            users += batch.users if frame else []
        return frame.by_user(users, tagger.records()) if frame else list(tagger.records())


@overload
def tag_tweets[FrameT: _HasColumns](
    tweets: FrameT,
    *,
    model: AnyModel = ...,
    all_scores: bool = ...,
    min_confidence: float = ...,
    **paths: str,
) -> FrameT: ...
@overload
def tag_tweets(
    tweets: Dicts, *, model: AnyModel = ..., all_scores: bool = ..., min_confidence: float = ..., **paths: str
) -> list[Prediction]: ...
def tag_tweets(
    tweets: Any,
    *,
    model: AnyModel = None,
    all_scores: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
    **paths: str,
) -> Any:
    """Each tweet's prediction, in order. A frame gives a copy of itself, with the predictions as columns."""
    with python_errors():
        RuleSettings(min_confidence=min_confidence)  # Checks its range.
        loaded, where = _loaded(model), FieldPaths(**paths)
        frame = _frame(tweets, where)
        batches = frame.batches(need_user=False) if frame else tweets_from(tweets, where, need_user=False)
        rows = (
            row
            for batch in batches
            for row in predictions(
                loaded, batch, loaded.score(batch), all_scores=all_scores, min_confidence=min_confidence
            )
        )
        fields = prediction_fields(loaded.card.labels if all_scores else ())
        del fields["id"]
        return frame.with_columns(fields, rows) if frame else list(rows)


def _loaded(model: AnyModel) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _frame(tweets: object, paths: FieldPaths) -> Frame | None:
    if isinstance(tweets, str | Path):
        raise LahjatError("tweets must be dicts or a data frame, not a file's name or a text.")
    if not hasattr(type(tweets), "columns"):
        return None
    from .frames import Frame

    return Frame(tweets, paths)
