"""The checks, and the outcome of one. A search can miss, so a flag only ever says "not found"."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from extraction.evidence.scan import Line
from extraction.readers.builtin import details
from extraction.readers.builtin.signals import Signals
from extraction.schema import QUESTION_OF, YES, Evidence, Frozen, Reading, Term


class Check(NamedTuple):
    flagged: str
    found: str
    searched: str
    advice: str


CHECKS = {
    "only_ngram_metrics": Check(
        "Only n-gram metrics were found",
        "An automatic measure beyond n-grams",
        "the names of learned, embedding and task metrics, and an LLM judge",
        "Shared words say little about meaning where many outputs are right. Consider adding a"
        " metric that is made for the quality you claim.",
    ),
    "metrics_without_criterion": Check(
        "No stated criterion was found for some metrics",
        "What each metric is meant to measure",
        "a sentence that names the metric together with a quality, or says what it measures",
        "Say which quality each metric stands for, so that readers can judge whether it fits.",
    ),
    "judge_not_validated": Check(
        "No comparison of the judge with people was found",
        "A comparison of the judge with people",
        "a correlation, agreement or manual check between the judge's verdicts and people's",
        "Have people rate a sample of the same outputs, and report how well the judge agrees.",
    ),
    "judge_version": Check(
        "No exact version of the judge model was found",
        "The judge model's exact version",
        "a dated snapshot, such as gpt-4o-2024-08-06, or an open model's size",
        "The model behind a name changes. Give the snapshot or checkpoint.",
    ),
    "judge_prompt": Check(
        "The judge's prompt was not found",
        "The judge's prompt",
        "an evaluation prompt, or a pointer to one in a figure, table or appendix",
        "Scores depend on the wording. Print the whole prompt.",
    ),
    "human_ratings_reused": Check(
        "No human ratings of others were found",
        "Human ratings that seem to be others', so their design is not checked",
        "a benchmark or an earlier study that the ratings come from",
        "",
    ),
    "human_criteria": Check(
        "No criteria were found for the human evaluation",
        "The criteria of the human evaluation",
        "a named quality, or the question that the evaluators answered",
        "Name and define what the evaluators assessed.",
    ),
    "human_evaluators": Check(
        "The number of evaluators was not found",
        "The number of evaluators",
        "a count of annotators, raters, workers or participants, in all or for each item",
        "Give the total, and the number who saw each item.",
    ),
    "human_agreement": Check(
        "No agreement among the evaluators was found",
        "Agreement among the evaluators",
        "kappa, alpha, an intraclass correlation or a rate of inter-annotator agreement",
        "Have some items rated twice, and report a chance-corrected agreement.",
    ),
}


class Finding(Frozen):
    """A flag's ``evidence`` shows what it is about. Otherwise it shows what was found.

    Unless ``is_sure``, the paper may not have the kind of evaluation that the flag is about.
    """

    name: str
    is_flag: bool
    is_sure: bool = True
    detail: str = ""
    evidence: tuple[Evidence, ...] = ()

    @property
    def check(self) -> Check:
        return CHECKS[self.name]

    @property
    def title(self) -> str:
        return self.check.flagged if self.is_flag else self.check.found


@dataclass
class CheckedPaper:
    reading: Reading
    signals: Signals

    @cached_property
    def lines(self) -> list[Line]:
        """All but the related work."""
        return [line for line in self.signals.scan.lines if line.role != "related"]

    def says(self, question: str) -> bool:
        return self.reading.answer(question).value == YES

    def terms(self, field: str) -> list[Term]:
        return [t for t in self.reading.answer(QUESTION_OF[field]).terms if t.field == field]

    def shown(self, field: str) -> list[Evidence]:
        """The quotes for a yes, or for a field's terms."""
        if field == QUESTION_OF[field]:
            return list(self.reading.answer(field).evidence)
        return [quote for term in self.terms(field) for quote in term.evidence[:1]]

    def passage(self, question: str) -> list[Line]:
        return details.passage(self.signals, question)

    def quotes(self, lines: Iterable[Line]) -> list[Evidence]:
        return [self.signals.scan.document.evidence(line.number) for line in lines]


def looked_for(
    name: str, found: list[Evidence], about: list[Evidence], detail: str = "", most: int = 1
) -> Finding:
    """A flag with its ``detail``, unless something was ``found``."""
    quotes = tuple(dict.fromkeys(found or about))[:most]
    return Finding(name=name, is_flag=not found, detail="" if found else detail, evidence=quotes)
