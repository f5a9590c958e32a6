"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from lahjat.models import ReadOptions, RuleSettings

ModelOption = Annotated[Path | None, Parameter(help="A model folder. Without it, the built-in model.")]
RuleOptions = Annotated[RuleSettings, Parameter(name="*", group="Rule")]
DEFAULT_RULE = RuleSettings()
FileOptions = Annotated[ReadOptions, Parameter(name="*", group="Input")]
DEFAULT_READING = ReadOptions()
