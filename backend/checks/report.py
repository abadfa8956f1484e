"""A checked paper beside others on its task, as text, Markdown or JSON."""

import json
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import pandas as pd

from backend.analysis.shares import is_criteria, shares
from backend.checks.rules import Draft, Finding
from backend.exchange.markup import aligned, markdown_text, without_controls
from backend.records.selection import Papers
from extraction.errors import UsageError
from extraction.schema import (
    DETAILS,
    LABELS,
    MAIN_QUESTIONS,
    PRACTICES,
    QUESTION_OF,
    QUESTIONS,
    YES,
    Evidence,
)
from extraction.terms import identity, normalise
from extraction.terms.qcet import meaning

_LISTS = ("metrics", "judge_criteria", "human_criteria")
_COMMONEST = 5
_LEAST_PAPERS = 3

CAUTION = (
    "This is an automatic search of the text, and it can miss things. “Not found” says nothing of"
    " what the authors did."
)
_MEASURED = (
    "tasks", "metrics", "judge_models", "judge_criteria", "human_criteria", "human_evaluators",
    "human_evaluator_type", "human_items", "human_scale", "human_agreement",
)  # fmt: skip
_GROUPS = {
    **dict.fromkeys(PRACTICES, "Method"),
    "metrics": "Metric",
    "judge_criteria": "Judge criterion",
    "human_criteria": "Human criterion",
}
Block = tuple[Literal["title", "section", "item", "text", "quote", "table"], Any]


class Peers(NamedTuple):
    """The other papers on a paper's task, summarised for comparison.

    ``table`` has ``field``, ``term``, ``in_paper`` and each term's share of the papers.
    """

    tasks: list[str]
    source: str
    papers: int
    table: pd.DataFrame

    def describe(self) -> str:
        topic = f"papers on {' or '.join(self.tasks)}" if self.tasks else "generation papers"
        return f"{self.papers:,} {topic} in {self.source}"


def term_names(draft: Draft, field: str) -> list[str]:
    terms = draft.reading.answer(QUESTION_OF[field]).terms
    kind = DETAILS[field].kind
    return list(dict.fromkeys(normalise(kind, t.value) for t in terms if t.field == field))


def on_its_task(draft: Draft, papers: Papers) -> Papers:
    """The other papers on the draft's task, or all generation papers if it has no task."""
    tasks = _as_stored(papers, "tasks", term_names(draft, "tasks"))
    papers = papers.having("tasks", *tasks) if tasks else papers.naming("is_nlg")
    is_itself = papers.column("title").str.casefold() == (draft.title or "").casefold()
    return papers.where(~is_itself.to_numpy(bool, na_value=False))


def compare_with_peers(draft: Draft, papers: Papers, source: str) -> Peers:
    """Compares the draft's methods and terms with those of ``papers``, which share its task."""
    parts = []
    for field in (*PRACTICES, *_LISTS):
        if field in PRACTICES:
            terms, own = [field], ([field] if draft.reading.answer(field).value == YES else [])
        else:
            own = _as_stored(papers, field, term_names(draft, field))
            counts = papers.counts(field)[:_COMMONEST]
            terms = list(dict.fromkeys([*own, *counts[counts >= _LEAST_PAPERS].index]))
        if terms:
            table = shares(papers, field, terms).sort_values(
                "n_yes", ascending=False, kind="stable"
            )
            same = meaning if is_criteria(field) else str
            table.insert(1, "in_paper", table["term"].map(same).isin([*map(same, own)]))
            table.insert(0, "field", field)
            parts.append(table.assign(term=LABELS[field]) if field in PRACTICES else table)
    return Peers(
        term_names(draft, "tasks"), source, len(papers), pd.concat(parts, ignore_index=True)
    )


def _as_stored(papers: Papers, field: str, names: list[str]) -> list[str]:
    """The names as the store spells them, since imported collections may spell a term otherwise."""
    kind = DETAILS[field].kind
    stored = {identity(kind, name): name for name in reversed(papers.commonest(field))}
    return [stored.get(identity(kind, name), name) for name in names]


def source(quote: Evidence) -> str:
    return ", ".join(filter(None, [quote.section, f"page {quote.page}" if quote.page else ""]))


@dataclass(frozen=True, repr=False)
class Report:
    """What one paper's evaluation has and seems to lack, beside other papers on its task."""

    draft: Draft
    peers: Peers
    caution: ClassVar[str] = CAUTION

    def __repr__(self) -> str:
        return to_text(self)

    def render(self, file_format: str = "text") -> str:
        """The report as text, markdown or json."""
        if file_format not in WRITERS:
            raise UsageError(f"the formats are {', '.join(WRITERS)}; not {file_format!r}")
        return WRITERS[file_format](self)

    @staticmethod
    def explanation(finding: Finding) -> list[str]:
        """A flag's advice, and what was searched for."""
        if not finding.is_flag:
            return []
        doubt = "" if finding.is_sure else "The paper may have no such evaluation; see the quote."
        advice = " ".join(filter(None, [doubt, finding.detail, finding.check.advice]))
        return [advice, f"Searched for: {finding.check.searched}."]

    @property
    def title(self) -> str:
        return self.draft.title or self.draft.file

    @property
    def flags(self) -> list[Finding]:
        return [finding for finding in self.draft.findings if finding.is_flag]

    @property
    def found(self) -> list[Finding]:
        return [finding for finding in self.draft.findings if not finding.is_flag]

    @property
    def verdict(self) -> str:
        said = [self.draft.reading.answer(question).value == YES for question in MAIN_QUESTIONS]
        if not any(said[1:]):
            what = "evaluation of generated text" if said[0] else "text generation"
            return f"No {what} was found, so there was nothing to check."
        if not self.draft.findings:
            return "No check could be made: too little was found of how it evaluates."
        count = len(self.flags)
        flags = "1 flag" if count == 1 else f"{count or 'No'} flags"
        return f"{flags}. Checks made: {len(self.draft.findings)}."

    def measured(self) -> dict[str, list[str]]:
        return {field: found for field in _MEASURED if (found := term_names(self.draft, field))}

    def comparison(self) -> pd.DataFrame:
        """The comparison with other papers, as a table formatted for display."""
        rows = [
            (
                _GROUPS[row.field],
                row.term,
                "found" if row.in_paper else "not found",
                f"{row.share:.0%} ({row.n_yes:,} of {row.n:,})" if row.n else "–",
            )
            for row in self.peers.table.itertuples()
        ]
        return pd.DataFrame(rows, columns=["Kind", "Name", "This paper", "Other papers"])

    @property
    def comparison_note(self) -> str:
        if not self.peers.papers:
            return f"There are {self.peers.describe()}."
        return (
            f"Beside {self.peers.describe()}. A criterion's share is of the papers that name one."
        )

    def blocks(self) -> Iterator[Block]:
        yield from (("title", self.title), ("text", self.verdict), ("text", CAUTION))
        for heading, findings in (("Flags", self.flags), ("Found", self.found)):
            if findings:
                yield "section", heading
            for finding in findings:
                yield "item", finding.title
                yield from (("text", line) for line in self.explanation(finding))
                yield from (("quote", f"“{q.quote}” ({source(q)})") for q in finding.evidence)
        if measured := self.measured():
            yield "section", "What it measures"
            yield from (("text", f"{LABELS[f]}: {'; '.join(v)}") for f, v in measured.items())
        yield from (("section", "What other papers do"), ("text", self.comparison_note))
        if self.peers.papers:
            yield "table", self.comparison()


def to_text(report: Report) -> str:
    lines: list[str] = []
    for kind, content in report.blocks():
        if kind == "table":
            lines += ["", *aligned(content)]
        elif kind in ("title", "section"):
            lines += ["", content, ("=" if kind == "title" else "-") * min(len(content), 100)]
        elif kind == "item":
            lines += ["", f"* {content}"]
        else:
            lines.append(
                textwrap.indent(textwrap.fill(content, 96), "  " * (1 + (kind == "quote")))
            )
    return without_controls("\n".join(lines)).strip() + "\n"


def to_markdown(report: Report) -> str:
    marks = {"title": "# ", "section": "## ", "item": "### ", "quote": "> ", "text": ""}
    blocks = []
    for kind, content in report.blocks():
        if kind == "table":
            cells = [[*map(markdown_text, row)] for row in content.to_numpy()]
            rows = [content.columns, ["---"] * len(content.columns), *cells]
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        else:
            blocks.append(marks[kind] + markdown_text(content))
    return "\n\n".join(blocks) + "\n"


def to_json(report: Report) -> str:
    def quotes(evidence: tuple[Evidence, ...]) -> list[dict[str, Any]]:
        return [quote.model_dump(include={"quote", "section", "page"}) for quote in evidence]

    def finding(found: Finding) -> dict[str, Any]:
        about = {"check": found.name, "title": found.title, "detail": found.detail}
        advice = {"sure": found.is_sure, "advice": found.check.advice} if found.is_flag else {}
        searched = {"searched_for": found.check.searched, "evidence": quotes(found.evidence)}
        return about | advice | searched

    draft, peers = report.draft, report.peers
    content = {
        "file": draft.file,
        "title": draft.title,
        "note": CAUTION,
        "flags": [*map(finding, report.flags)],
        "found": [*map(finding, report.found)],
        "measures": {
            **{
                q: draft.reading.answer(q).value == YES for q in QUESTIONS if QUESTIONS[q].is_yes_no
            },
            **{field: _typed(field, term_names(draft, field)) for field in _MEASURED},
        },
        "evidence": [
            {"field": field, "value": value, **quote}
            for answer in draft.reading.answers
            for field, value, evidence in (
                (answer.question, answer.value, answer.evidence),
                *((term.field, term.value, term.evidence) for term in answer.terms),
            )
            for quote in quotes(evidence)
        ],
        "peers": {
            "tasks": peers.tasks,
            "source": peers.source,
            "papers": peers.papers,
            "shares": json.loads(peers.table.to_json(orient="records")),
        },
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _typed(field: str, found: list[str]) -> Any:
    """A field's values as a list, number or text, as in the papers export."""
    if DETAILS[field].is_list:
        return found
    return next((int(v) if DETAILS[field].kind == "number" else v for v in found), None)


WRITERS: dict[str, Callable[[Report], str]] = {
    "text": to_text,
    "markdown": to_markdown,
    "json": to_json,
}
