"""A rubric and its criteria, as a TOML file defines them."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from backend.sources.tables import column_name
from backend.workbench.error_spans import PENALTIES
from backend.workbench.table import MISSING, RUBRIC, SKIP, Table, label_of
from extraction.errors import UsageError
from extraction.readers.signature import short_digest
from extraction.schema import NO, YES, Frozen
from extraction.toml_text import parse_toml

MAX_CHARACTERS = 100_000
MAX_CRITERIA = 100
MAX_LABELS = 50
MAX_POINTS = 101
TOTAL = "total"
# The answers to which output of a pair is better, and the first one's score for each.
PREFERENCES = {"first": 1.0, "second": 0.0, "tie": 0.5}
_FOLDER = Path(__file__).with_name("presets")
PRESETS = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))
_SPELLINGS = {"yesno": "yes/no", "errorspans": "spans", "label": "labels", "average": "mean"}

Unit = Literal["output", "sentence", "pair"]
_Text = Annotated[str, Field(max_length=5000)]
_Name = Annotated[str, Field(min_length=1, max_length=80)]


class _Section(Frozen, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False):
    @field_validator(
        "unit", "answer", "aggregate", "total", "pairs", mode="before", check_fields=False
    )
    @classmethod
    def _usual_spelling(cls, written: object) -> object:
        plain = re.sub("[^a-z]", "", str(written).lower())
        return written and _SPELLINGS.get(plain, plain)


class Criterion(_Section):
    """One question of a rubric.

    ``labels`` has the meaning of each label, point of a scale or type of error, and ``scores`` what
    each label or severity is worth. ``aggregate`` adds up an output's sentences or pairs.
    ``reason`` says what to write after the answer. ``principle`` and ``appraisal`` guide revising.
    """

    definition: _Text = Field(min_length=1)
    unit: Unit = "output"
    answer: Literal["yes/no", "scale", "labels", "spans"]
    scale: tuple[int, int] | None = None
    labels: dict[_Name, _Text] = Field({}, max_length=MAX_LABELS)
    scores: dict[_Name, float] = Field({})
    aggregate: Literal["mean", "sum", "min", "max"] = "mean"
    reason: _Text = ""
    principle: _Text = ""
    appraisal: _Text = ""

    @field_validator("scale", mode="before")
    @classmethod
    def _has_two_ends(cls, written: object) -> object:
        if not (isinstance(written, list | tuple) and len(written) == 2):
            raise ValueError("write its two ends, as in scale = [1, 5]")
        return written

    @field_validator("labels", mode="before")
    @classmethod
    def _with_meanings(cls, written: object) -> object:
        return dict.fromkeys(map(str, written), "") if isinstance(written, list) else written

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if (self.answer == "scale") != bool(self.scale):
            raise ValueError('answer = "scale" goes with its two ends, as in scale = [1, 5]')
        if self.scale and not 0 < self.scale[1] - self.scale[0] < MAX_POINTS:
            raise ValueError(f"a scale goes from low to high, over at most {MAX_POINTS} points")
        if self.answer == "spans" and self.unit == "pair":
            raise ValueError("error spans are marked in an output or a sentence, not in a pair")
        if self.is_preference and not {"first", "second"} <= set(self.choices) <= set(PREFERENCES):
            raise ValueError("a pair's labels are first and second, and tie if you allow one")
        if len({label_of(label) for label in self.labels} - {SKIP}) < len(self.labels):
            raise ValueError(f"labels must differ in more than letter case, and none may be {SKIP}")
        if blank := [label for label in self.labels if label.lower() in MISSING]:
            raise ValueError(
                f"a table takes the label {blank[0]} for a blank cell, so spell it out"
            )
        if self.answer == "labels" and len(self.choices) == 1:
            raise ValueError("there must be at least two labels")
        if self.answer in ("scale", "yes/no") and (odd := set(self.labels) - set(self.choices)):
            raise ValueError(f"labels describes {min(odd)}, which is not a possible answer")
        self._check_scores()
        return self

    def _check_scores(self) -> None:
        if self.scores and (self.scale or self.is_preference):
            raise ValueError("a scale and a choice between two outputs take no scores")
        wanted = PENALTIES if self.answer == "spans" else self.choices
        if self.scores and set(self.scores) != set(wanted):
            raise ValueError(f"scores takes a number for each of: {', '.join(wanted)}")

    @property
    def is_preference(self) -> bool:
        """Whether it asks which output of a pair is better, so that the order matters."""
        return self.unit == "pair" and self.answer == "labels"

    @property
    def choices(self) -> dict[str, float | None]:
        """Each possible answer, or type of error, with its score if it has one."""
        if self.scale:
            return {str(point): point for point in range(self.scale[0], self.scale[1] + 1)}
        if self.answer == "yes/no":
            return {YES: self.scores.get(YES, 1), NO: self.scores.get(NO, 0)}
        if self.is_preference:
            return {label: PREFERENCES.get(label) for label in self.labels or PREFERENCES}
        return {label: self.scores.get(label) for label in self.labels}

    @property
    def has_scores(self) -> bool:
        return self.answer != "labels" or self.is_preference or bool(self.scores)

    @property
    def penalties(self) -> Mapping[str, float]:
        return self.scores or PENALTIES

    @property
    def question(self) -> str:
        """The question in the words that models and people both get."""
        return "\n".join(
            filter(None, [self.principle and f"Principle: {self.principle}", self.definition])
        )

    @property
    def options(self) -> str:
        """The possible answers, and the meaning of any that has one."""
        if self.scale:
            listed = f"A whole number from {self.scale[0]} to {self.scale[1]}."
        elif self.answer == "spans":
            listed = f"Types of error: {', '.join(self.choices)}." if self.labels else ""
        else:
            listed = f"One of: {', '.join(self.choices)}."
        meanings = [f"{label}: {meaning}" for label, meaning in self.labels.items() if meaning]
        return "\n".join([listed, *meanings]).strip()


class Rubric(_Section):
    """Criteria by name, and what they share.

    ``texts`` has the columns to show, each with its heading. ``total`` adds up the criteria.
    ``pairs`` are drawn from one item's outputs, or from any two rows. ``labelled_by`` is the column
    with those rows' true labels, of which ``controls`` are the easy ones. ``task`` says what a
    revised output is for.
    """

    name: _Name
    credit: _Text = ""
    caution: _Text = ""
    instructions: _Text = ""
    task: _Text = ""
    texts: dict[_Name, _Name] = Field({})
    total: Literal["sum", "mean"] | None = None
    pairs: Literal["item", "any"] = "item"
    max_pairs: int = Field(200, ge=1, le=50_000)
    labelled_by: str = ""
    controls: tuple[_Name, ...] = ()
    criteria: dict[str, Criterion] = Field(min_length=1, max_length=MAX_CRITERIA)

    _original_signature: str = PrivateAttr("")

    def __repr__(self) -> str:
        return f"<Rubric {self.name}: {', '.join(self.criteria)}>"

    @field_validator("criteria", "texts")
    @classmethod
    def _as_column_names(cls, written: dict[str, Any]) -> dict[str, Any]:
        named = {column_name(name): value for name, value in written.items()}
        if len(named.keys() - {"", TOTAL}) < len(written):
            raise ValueError(
                f"names must differ in their letters or digits, and none may be {TOTAL}"
            )
        return named

    @field_validator("labelled_by")
    @classmethod
    def _as_column_name(cls, written: str) -> str:
        return column_name(written)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.pairs == "any" and self.units != {"pair"}:
            raise ValueError('with pairs = "any", every criterion has unit = "pair"')
        for name, criterion in self.criteria.items():
            if criterion.answer == "labels" and not (criterion.choices or self.labelled_by):
                raise ValueError(f'{name} needs its labels, as in labels = ["good", "poor"]')
            if self.total and not criterion.has_scores:
                raise ValueError(f"a total needs scores for the labels of {name}")
        return self

    @property
    def units(self) -> set[Unit]:
        return {criterion.unit for criterion in self.criteria.values()}

    @property
    def signature(self) -> str:
        """Its name, and a hash that changes with any word of its file."""
        words = self.model_dump_json(exclude_defaults=True)
        return self._original_signature or f"{self.name} ({short_digest(words)})"

    def making_room(self, table: Table, columns: Iterable[str], notes: list[str]) -> Table:
        """The table ready for these columns and the signature. Another rubric's is kept."""
        is_ours = (table.texts(RUBRIC) == self.signature).all()
        taken = [column for column in columns if column != RUBRIC]
        return table.making_room(taken if is_ours else [*taken, RUBRIC], notes)

    def only(self, names: Iterable[str]) -> Self:
        """The rubric with just these criteria, or all if none is named. A part has no total."""
        wanted = {column_name(name) for name in names} or set(self.criteria)
        if unknown := wanted - self.criteria.keys():
            raise UsageError(
                f"{self.name} has no criterion {min(unknown)}; it has {', '.join(self.criteria)}"
            )
        kept = {name: criterion for name, criterion in self.criteria.items() if name in wanted}
        total = self.total if len(kept) == len(self.criteria) else None
        return self.model_copy(update={"criteria": kept, "total": total}).signed_as(self)

    def signed_as(self, original: "Rubric") -> Self:
        """A copy with the signature of the rubric that this one was derived from."""
        copy = self.model_copy()
        copy._original_signature = original.signature
        return copy


def parse(text: str, origin: str) -> Rubric:
    """The rubric in a TOML text. Raises UsageError, naming the place."""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"{origin} is over the limit of {MAX_CHARACTERS:,} characters")
    fields = parse_toml(text, origin)
    return make({"name": Path(origin).stem[:80] or "rubric", **fields}, origin)


def make(fields: Mapping[str, Any], origin: object) -> Rubric:
    """The rubric with these fields. Raises UsageError."""
    try:
        return Rubric.model_validate(fields)
    except ValidationError as error:
        # A mistyped key also leaves one missing, and is the better thing to report.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place, reason = [str(part) for part in first["loc"]], first["msg"]
        if first["type"] == "extra_forbidden":
            reason = _unknown_key(place[-1], Criterion if len(place) > 1 else Rubric)
        where = f", {'.'.join(place)}" if place else ""
        raise UsageError(f"{origin}{where}: {reason.removeprefix('Value error, ')}") from error


def _unknown_key(key: str, section: type[_Section]) -> str:
    if section is Criterion and key in Rubric.model_fields:
        return "this key belongs at the top of the file, above the first criterion"
    if close := difflib.get_close_matches(key.lower(), section.model_fields, 1):
        return f"there is no such key; did you mean {close[0]}?"
    advice = ". A criterion starts with [criteria.NAME]" if section is Rubric else ""
    return f"there is no such key, only {', '.join(section.model_fields)}{advice}"


def preset_text(name: str) -> str:
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")


@cache
def preset(name: str) -> Rubric:
    return parse(preset_text(name), name)
