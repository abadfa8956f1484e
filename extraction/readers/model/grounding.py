"""Turning a model's reply into answers whose every quote is copied from the paper."""

import math
import re
from collections.abc import Sequence
from typing import Any

from extraction.agreement import STATISTICS, ReportedValue
from extraction.documents import Document
from extraction.evidence.mentions import mentions_in
from extraction.evidence.numbers import COUNT, NUMBER, count_of, scaled
from extraction.evidence.parties import is_among_people
from extraction.readers.merging import merge_terms
from extraction.schema import QUESTIONS, Answer, Detail, Term
from extraction.terms import identity
from extraction.terms.spelling import key, words

# A paper need not spell these out for a sentence to show them.
_INFERRED = ("task", "method", "language", "text", "choice")


class Grounding:
    """``numbers`` are the sentences that the model saw, which it knows as 1, 2, 3 and so on."""

    def __init__(self, document: Document, numbers: Sequence[int]) -> None:
        self._document, self._numbers = document, numbers

    def answer(self, question: str, reply: dict[str, Any]) -> Answer:
        """An item that the sentences do not bear out is left out, and named in the note."""
        terms, rejected = [], []
        for detail in QUESTIONS[question].details:
            found = reply.get(detail.name) or []
            for item in found if isinstance(found, list) else [found]:
                if term := self._term(detail, item):
                    terms.append(term)
                else:
                    rejected.append(str(item.get("name") or item.get("value")))
        cited = [self._numbers[reply["sentence"] - 1]] if "sentence" in reply else []
        return Answer(
            question=question,
            value=reply["answer"],
            evidence=tuple(map(self._document.evidence, cited)),
            terms=merge_terms(
                [Answer(question=question, value=reply["answer"], terms=tuple(terms))]
            ),
            note=f"Not borne out by the text: {', '.join(dict.fromkeys(rejected))}."
            if rejected
            else None,
        )

    def _term(self, detail: Detail, item: dict[str, Any]) -> Term | None:
        cited = self._numbers[item["sentence"] - 1]
        quote = self._document.quote
        value: str | None
        if detail.name == "human_guideline":
            value = quote(cited)
        elif "statistic" in item:
            value = self._reported(detail, item, quote(cited))
        elif detail.kind == "number":
            counts = map(count_of, re.findall(f"(?i){COUNT}", quote(cited)))
            value = str(item["value"]) if item["value"] in counts else None
        else:
            value = " ".join(str(item.get("name") or item["value"]).split())
            # Small models often name the right term and miscount the sentence.
            naming = (n for n in (cited, *self._numbers) if _names(detail, value or "", quote(n)))
            named = None if detail.choices else next(naming, None)
            if (
                not key(value)
                or not value.isprintable()
                or (named is None and detail.kind not in _INFERRED)
            ):
                return None
            cited = cited if named is None else named
        evidence = (self._document.evidence(cited),)
        return Term(field=detail.name, value=value, evidence=evidence) if value else None

    def _reported(self, detail: Detail, item: dict[str, Any], quote: str) -> str | None:
        statistic = STATISTICS[item["statistic"]]
        for match in NUMBER.finditer(quote):
            value = scaled(statistic, match[1], bool(match[2]))
            written = float(match[1].replace("−", "-"))
            if value is None or not any(math.isclose(item["value"], v) for v in (value, written)):
                continue
            if detail.kind != "agreement":
                return f"{statistic.name} = {value:g}"
            if not is_among_people(quote, match.end()):
                about = {
                    k: item[k]
                    for k in ("criterion", "judge_model", "dataset")
                    if self._has(item[k])
                }
                return ReportedValue(
                    statistic=statistic.name, value=value, level=item["level"], **about
                ).encode()
        return None

    def _has(self, name: str | None) -> bool:
        return name is not None and any(
            _spells(name, self._document.quote(n)) for n in self._numbers
        )


def _names(detail: Detail, name: str, sentence: str) -> bool:
    wanted = identity(detail.kind, name)
    return _spells(name, sentence) or any(
        mention.kind == detail.kind and identity(detail.kind, mention.spelling) == wanted
        for mention in mentions_in(sentence)
    )


def _spells(name: str, sentence: str) -> bool:
    """Whole words only: BLEURT does not spell BLEU."""
    return bool(key(name)) and f" {' '.join(words(name))} " in f" {' '.join(words(sentence))} "
