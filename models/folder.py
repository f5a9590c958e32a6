"""A model on disk: a folder of safetensors, JSON and a card to read. No pickle."""

from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
from safetensors import SafetensorError
from safetensors.numpy import load, save
from xxhash import xxh3_128_hexdigest

from .errors import LahjatError
from .model import Calibration, Card
from .recipes import recipe_named
from .recipes.base import Recipe, Tensors

FORMAT = 2  # Goes up when the files change meaning. Format 1 names no featuriser, and has featuriser 1.
BUILT_IN = {name: Path(__file__).with_name(name) for name in ("default", "open")}
_WEIGHTS, _FACTS, _README = "weights.safetensors", "model.json", "README.md"
_MARK = "lahjat_format"


def load_model(path: Path | str | None = None) -> Recipe:
    """The model in a folder. `default` and `open` are built in, unless a model's folder has that name."""
    folder = Path("default" if path is None else path).expanduser()
    if path is None or not (folder / _FACTS).is_file():
        folder = BUILT_IN.get(str(folder), folder)
    if not (folder / _FACTS).is_file():
        raise LahjatError(f"{folder} is not a model folder: it has no {_FACTS}. `lahjat train` makes one.")
    try:
        facts, weights = orjson.loads((folder / _FACTS).read_bytes()), (folder / _WEIGHTS).read_bytes()
        if facts[_MARK] not in range(1, FORMAT + 1):
            raise LahjatError(
                f"The model in {folder} has format {facts[_MARK]!r}, and this lahjat reads up to {FORMAT}. "
                "Upgrade lahjat if the model is newer; else train it again."
            )
        if facts["checksum"] != xxh3_128_hexdigest(weights):
            raise ValueError(f"{_WEIGHTS} does not match its checksum")
        card, tensors = _card(facts), load(weights)
        if not all(np.isfinite(tensor).all() for tensor in tensors.values() if tensor.dtype.kind == "f"):
            raise ValueError("some weights are not finite")
        return _recipe_of(card)(card, tensors)
    except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
        cause = f"{_FACTS} lacks {error}" if isinstance(error, KeyError) else error
        raise LahjatError(f"The model in {folder} is damaged: {cause}. Copy or train it again.") from error


def _recipe_of(card: Card) -> type[Recipe]:
    if (card.recipe, card.featuriser) == ("fast", 1):
        from .recipes.fast.format1 import FastFormat1

        return FastFormat1
    if (recipe := recipe_named(card.recipe)).featuriser != card.featuriser:
        raise LahjatError(
            f"{card.name} has featuriser {card.featuriser}, which this lahjat lacks. Upgrade lahjat."
        )
    return recipe


def _card(facts: dict) -> Card:
    numbers = facts["calibration"]
    factors = [float(numbers[name]) for name in ("scale", "sharpness", "correlation", "gain", "strays")]
    offsets = tuple(map(float, numbers["offsets"]))
    shares, priors = (tuple(map(float, numbers.get(name, ()))) for name in ("shares", "priors"))
    factors.append(float(numbers.get("neighbours", 0)))
    calibration = replace(Calibration(offsets, *factors), shares=shares, priors=priors)  # type: ignore[arg-type]
    labels, counts = tuple(facts["labels"]), tuple(map(int, facts["counts"]))
    if len(labels) < 2 or list(labels) != sorted({str(label) for label in labels if label}):
        raise ValueError("it needs two or more labels, distinct and sorted")
    if {*map(len, (counts, offsets, shares or labels, priors or labels))} != {len(labels)} or min(counts) < 0:
        raise ValueError("it needs a count and an offset for each label")
    if (
        min(factors) < 0
        or max(calibration.strays, calibration.neighbours) > 1
        or not all(0 < share < 1 for share in shares)
        or not all(abs(prior) < 100 for prior in priors)
        or not (np.abs([*factors, *calibration.offsets]) < 1e6).all()
    ):
        raise ValueError("its calibration is out of range")
    name, recipe, options, sources = (facts[key] for key in ("name", "recipe", "options", "sources"))
    later = int(facts.get("featuriser", 1)), str(facts.get("notes", "")), tuple(facts.get("history", ()))
    return Card(str(name), str(recipe), labels, counts, calibration, dict(options), tuple(sources), *later)


def named(card: Card, tensors: Tensors) -> Card:
    """The card with a name that changes whenever the scores or votes would."""
    digest = xxh3_128_hexdigest(save(tensors) + orjson.dumps([card.labels, card.calibration]))
    return replace(card, name=f"{card.recipe}-{digest[:8]}")


def check_destination(folder: Path) -> None:
    """Refuse a place where saving a model would destroy anything but another model."""
    try:
        if not folder.exists():
            folder.mkdir(parents=True)
            folder.rmdir()
        elif any(folder.iterdir()) and _MARK.encode() not in (folder / _FACTS).read_bytes():
            raise FileExistsError
    except (FileExistsError, FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
        raise LahjatError(
            f"{folder} is in use, and not as a model folder. Name a new or empty one."
        ) from error
    except OSError as error:
        raise LahjatError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from error


def save_model(model: Recipe, path: Path | str, notes: str = "") -> None:
    """Write a model's three files, in place of an earlier model's. `notes` are added to its card."""
    folder, weights = Path(path).expanduser(), save(model.tensors)
    check_destination(folder)
    card = replace(model.card, notes="\n".join(filter(None, [notes, model.card.notes])))
    facts = {_MARK: FORMAT, "checksum": xxh3_128_hexdigest(weights), **asdict(card)}
    files = {
        _FACTS: orjson.dumps(facts, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE),
        _WEIGHTS: weights,
        _README: _readme(card).encode(),
    }
    try:
        folder.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=folder) as staging:  # A full disk must not cost the earlier model.
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise LahjatError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from error


def _readme(card: Card) -> str:
    counts = "".join(
        f"| {label} | {count:,} |\n" for label, count in zip(card.labels, card.counts, strict=True)
    )
    parts = [
        f"# Model {card.name}\n",
        f"A lahjat model of recipe `{card.recipe}`. Pass this folder as `--model`. Its labels are\n"
        "statistical guesses at where someone's writing is from, not fit for decisions about a person.\n",
        card.notes,
        "## Training\n" if card.history else "",
        "".join(f"- {line}\n" for line in card.history),
        "## Training data\n",
        "".join(f"- `{source}`\n" for source in card.sources),
        f"| Label | Tweets |\n|---|--:|\n{counts}",
    ]
    return "\n".join(filter(None, parts))
