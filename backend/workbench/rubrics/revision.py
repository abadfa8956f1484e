"""Revising outputs by a rubric's principles, as RESORT's pipelines do (Zhan et al. 2024)."""

import re
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import pandas as pd
from pydantic import BaseModel, Field

from backend.workbench.calls import Call, Caller, Reply, chat, quoted
from backend.workbench.outcome import Outcome, Part, format_number
from backend.workbench.rubrics.prompts import LONGEST_REASON, WORDS, context_lines
from backend.workbench.rubrics.rubric import Criterion, Rubric
from backend.workbench.table import HUMAN, METRIC, OUTPUT_WORDS, RUBRIC, Table, word_counts
from extraction.errors import UsageError

Pipeline = Literal["iterative", "individual"]
CAUTION = (
    "This is a tool for studying guided generation. It is not counselling, and nothing shows that"
    " its texts help anyone. A judge that has the same rubric will favour them, so have people"
    " rate them too."
)
ORIGINAL = "original"
FAILED = "failed"
_MODEL = "reviser_model"
# The columns that describe an output, and so do not hold for a revision of it.
_OF_THE_ORIGINAL = re.compile(
    rf"^(?:{HUMAN}|{METRIC}|judge_|rater_)|_(?:errors|reason|label|log_odds)$"
    rf"|^(?:annotator|explanation|is_human|report|{OUTPUT_WORDS})$"
)
_REVISING = WORDS["revising"]


class Appraisal(BaseModel):
    rating: Literal[1, 2, 3, 4, 5, 6, 7, 8, 9] | None
    reason: str = Field(max_length=LONGEST_REASON)


class Text(BaseModel):
    text: str = Field(min_length=1)


@dataclass(repr=False)
class Revision(Outcome):
    """``table`` has a row for each step of each output, from step 0, the original."""

    what_fails: ClassVar[str] = "step"


@dataclass(frozen=True)
class Step:
    """One version of the output in a table's ``row``, and the ``draft`` that it was made from."""

    row: int
    step: int
    criterion: str
    status: str
    output: str
    draft: str = ""
    appraisal_rating: int | None = None
    appraisal: str = ""


def principles(rubric: Rubric) -> dict[str, Criterion]:
    """The criteria that have a principle. If none has, each definition serves as one."""
    stated = {name: own for name, own in rubric.criteria.items() if own.principle}
    return stated or {
        name: own.model_copy(update={"principle": f"It should do well on this: {own.definition}"})
        for name, own in rubric.criteria.items()
    }


@dataclass
class _Reviser:
    rubric: Rubric
    criteria: dict[str, Criterion]
    caller: Caller
    contexts: dict[int, dict[str, str]]
    failures: list[str]

    def take(self, steps: list[Step], appraises: bool) -> list[Step]:
        """Carries out the steps. One that fails keeps its draft as its output."""
        done = []
        if appraises:
            replies = self.caller.send("Appraising", [*map(self._appraisal_call, steps)])
            done = [self._appraised(*pair) for pair in zip(steps, replies, strict=True)]
            steps = [step for step in done if step.status != FAILED]
            done = [step for step in done if step.status == FAILED]
        replies = self.caller.send("Revising", [*map(self._text_call, steps)])
        return done + [self._revised(*pair) for pair in zip(steps, replies, strict=True)]

    def _call(self, step: Step, draft: str, lines: list[str], form: type[BaseModel]) -> Call:
        instructions = "\n\n".join(filter(None, [_REVISING["role"], self.rubric.task]))
        texts = context_lines(self.rubric, self.contexts[step.row])
        texts += [quoted(_REVISING["draft"], draft)] if draft else []
        return Call(chat(instructions, [*texts, "", *lines]), form)

    def _appraisal_call(self, step: Step) -> Call:
        criterion = self.criteria[step.criterion]
        if criterion.appraisal and any(self.contexts[step.row].values()):
            return self._call(step, "", [criterion.appraisal, _REVISING["appraise"]], Appraisal)
        question = criterion.appraisal or f"{_REVISING['appraise_draft']} {criterion.principle}"
        return self._call(step, step.draft, [question, _REVISING["appraise"]], Appraisal)

    def _text_call(self, step: Step) -> Call:
        criterion = self.criteria[step.criterion]
        lines = [f"{_REVISING['principle']}: {criterion.principle}"]
        if step.appraisal or step.appraisal_rating:
            rating = f"{step.appraisal_rating} of 9." if step.appraisal_rating else ""
            words = " ".join(filter(None, [criterion.appraisal, rating, step.appraisal]))
            lines.insert(0, quoted(_REVISING["appraisal"], words))
        return self._call(
            step, step.draft, [*lines, _REVISING["revise" if step.draft else "write"]], Text
        )

    def _appraised(self, step: Step, reply: Reply) -> Step:
        if not reply.value:
            return self._failed(step, reply.failure)
        return replace(
            step, appraisal_rating=reply.value["rating"], appraisal=reply.value["reason"]
        )

    def _revised(self, step: Step, reply: Reply) -> Step:
        if not (text := reply.value["text"].strip() if reply.value else ""):
            return self._failed(step, reply.failure or "the answer is blank")
        changed = "revised" if step.draft else "written"
        return replace(step, output=text, status="unchanged" if text == step.draft else changed)

    def _failed(self, step: Step, reason: str | None) -> Step:
        self.failures.append(f"row {step.row}, {step.criterion}: {reason}")
        return replace(step, status=FAILED, output=step.draft)


def revise(
    table: Table, rubric: Rubric, caller: Caller, pipeline: Pipeline, appraises: bool
) -> Revision:
    """The iterative pipeline hands each step's text to the next. The individual one starts anew."""
    # A reference would be copied, so it is shown only if the rubric asks for that.
    shown = [name for name in rubric.texts or ["source"] if name in table and name != "output"]
    names = dict.fromkeys(["item_id", "system", "output", *shown])
    texts = pd.DataFrame({name: table.texts(name) for name in names}).drop_duplicates()
    if len(empty := texts.index[(texts[["output", *shown]] == "").all(axis=1)]):
        raise table.error(empty[0], "output", "there is no text to revise or to write from")
    if "output" not in table and not rubric.task:
        raise UsageError(
            f"{table.name} has no outputs, so the rubric needs a task to write them by"
        )
    drafts: dict[int, str] = texts["output"].to_dict()
    steps = [
        Step(row, 0, "", ORIGINAL, draft) for row, draft in table.texts("output").items() if draft
    ]
    reviser = _Reviser(rubric, principles(rubric), caller, texts[shown].to_dict("index"), [])
    numbered = list(enumerate(reviser.criteria, 1))
    for together in [numbered] if pipeline == "individual" else [[one] for one in numbered]:
        planned = [
            Step(row, number, name, "", "", draft)
            for row, draft in drafts.items()
            for number, name in together
        ]
        steps += (taken := reviser.take(planned, appraises))
        drafts |= {step.row: step.output for step in taken}
    notes: list[str] = []
    kept = rubric.making_room(table, [_MODEL], notes)
    result = _tabulated(kept, steps, len(numbered), pipeline, notes)
    result = result.assign(**{_MODEL: caller.model, RUBRIC: rubric.signature})
    summary = [Part("", " ".join(filter(None, [CAUTION, rubric.credit]))), _summary(result)]
    return Revision(result, summary, notes, reviser.failures)


def _tabulated(
    table: Table, steps: list[Step], last: int, pipeline: Pipeline, notes: list[str]
) -> pd.DataFrame:
    """The steps with their rows' other columns. Each step is a system, to be judged."""
    own = pd.DataFrame(steps).sort_values(["row", "step"]).set_index("row")
    own["is_final"] = own["step"] > 0 if pipeline == "individual" else own["step"] == last
    stale = [column for column in table.cells if _OF_THE_ORIGINAL.search(column)]
    if stale:
        notes.append(f"Kept only for step 0, whose text they are about: {', '.join(stale)}.")
    kept = table.making_room(own.columns.drop("output"), notes).typed()
    kept = kept.assign(**{c: table.texts(c) for c in ("source", "reference") if c in table})
    kept = kept.drop(columns=own.columns, errors="ignore").loc[own.index].reset_index(drop=True)
    own = own.reset_index(drop=True).replace("", pd.NA).convert_dtypes()
    kept[stale] = kept[stale].where(own["step"] == 0, axis=0)
    suffix = ("step " + own["step"].astype("string") + " " + own["criterion"]).fillna(ORIGINAL)
    system = (kept["system"] + ", " + suffix).fillna(suffix) if "system" in table else suffix
    return pd.concat([kept.assign(system=system), own], axis=1)


def _summary(steps: pd.DataFrame) -> Part:
    steps, rows = steps.drop_duplicates(["item_id", "system", "output"]), []
    for (number, name), own in steps.groupby(["step", steps["criterion"].fillna(ORIGINAL)]):
        statuses = own["status"].value_counts()
        words = format_number(word_counts(own["output"].dropna().astype("str")).mean(), 0)
        listed = ", ".join(f"{status} ({count:,})" for status, count in statuses.items())
        rows.append((number, name, listed, words))
    table = pd.DataFrame(rows, columns=["Step", "Principle", "Outputs", "Mean words"])
    return Part("Steps", "Revising often adds words, and judges often reward those.", table)
