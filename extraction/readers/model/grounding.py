"""Turning a model's reply into answers whose every quote is copied from the paper."""

import math
import re
from collections.abc import Sequence
from typing import Any

from extraction.agreement import STATISTICS, ReportedValue
from extraction.documents import Document
from extraction.evidence.mentions import KINDS, mentions_in
from extraction.evidence.numbers import COUNT, NUMBER, count_of, is_among_people, scaled
from extraction.questionnaire import STANDARD, Questionnaire
from extraction.readers.ensemble import merge_terms
from extraction.readers.model.prompts import EXAMPLES
from extraction.readers.model.response_schema import most_items
from extraction.schema import Answer, Detail, Term
from extraction.terms import identity, normalise
from extraction.terms.vocabulary import key, vocabulary, words

_DECIMAL = re.compile(r"(?<![\w.])[-−]?(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)(?:e[-−]?\d+)?")


class Grounding:
    """Checks a model's reply against the sentences that it saw.

    ``numbers`` are those sentences, which the model knows as 1, 2, 3 and so on.
    """

    def __init__(
        self, document: Document, numbers: Sequence[int], questionnaire: Questionnaire = STANDARD
    ) -> None:
        self._document, self._numbers, self._questionnaire = document, numbers, questionnaire

    def answer(self, question: str, reply: dict[str, Any]) -> Answer:
        """The Answer for one question's reply, with its quotes.

        An item that the sentences do not bear out is left out, and named in the note.
        """
        cited = list(dict.fromkeys(self._numbers[n - 1] for n in reply.get("sentences", ())))
        terms, rejected, notes = [], [], []
        for detail in self._questionnaire.questions[question].details:
            found = reply.get(detail.name) or []
            for item in found if isinstance(found, list) else [found]:
                value, number = self._ground(detail, item, cited)
                if number is None:
                    rejected.append(value)
                else:
                    quote = self._document.evidence(number)
                    inferred = isinstance(item, str) and not _names(detail, value, quote.quote)
                    terms.append(
                        Term(field=detail.name, value=value, evidence=(quote,), inferred=inferred)
                    )
            if isinstance(found, list) and len(set(map(str, found))) == most_items(detail.name) > 3:
                notes.append(f"{detail.label} fills its list, so the paper may have more.")
        if left_out := ", ".join(filter(None, dict.fromkeys(rejected))):
            notes.insert(0, f"Not borne out by the text: {left_out}.")
        return Answer(
            question=question,
            value=reply["answer"],
            evidence=tuple(map(self._document.evidence, cited)),
            terms=merge_terms(terms, self._questionnaire),
            note=" ".join(notes) or None,
        )

    def _ground(self, detail: Detail, item: Any, cited: list[int]) -> tuple[str, int | None]:
        """The item as it is stored, and the sentence that shows it if one does."""
        if isinstance(item, str):
            name = " ".join("".join(c if c.isprintable() else " " for c in item).split())
            return name, self._sentence_naming(detail, name, cited)
        number = self._numbers[(item if isinstance(item, int) else item["sentence"]) - 1]
        quote = self._document.quote(number)
        if isinstance(item, int):
            return quote, number
        if "statistic" in item:
            reported = self._reported(detail, item, number)
            return (reported, number) if reported else (f"{item['value']:g}", None)
        counts = list(map(count_of, re.findall(f"(?i){COUNT}", quote)))
        if detail.kind == "decimal":
            written = [
                float(match.replace("−", "-").replace(",", "")) for match in _DECIMAL.findall(quote)
            ]
            return f"{item['value']:.12g}", number if item["value"] in (*counts, *written) else None
        return str(item["value"]), number if detail.choices or item["value"] in counts else None

    def _sentence_naming(self, detail: Detail, name: str, cited: list[int]) -> int | None:
        """The number of a sentence naming the term: a cited one if possible, else the nearest."""
        is_known = (
            detail.kind in KINDS and normalise(detail.kind, name) in vocabulary(detail.kind).entries
        )
        if not key(name) or (not is_known and _is_something_else(detail, name)):
            return None
        nearest = sorted(self._numbers, key=lambda n: min(abs(n - other) for other in cited))
        naming = (n for n in (*cited, *nearest) if _names(detail, name, self._document.quote(n)))
        # A paper need not spell out its task or method, or describe its outputs in given words.
        inferred = (
            detail.kind in ("task", "method")
            or detail.name == "outputs"
            or (is_known and detail.kind == "language")
        )
        return next(naming, cited[0] if inferred and not _is_example(detail, name) else None)

    def _reported(self, detail: Detail, item: dict[str, Any], number: int) -> str | None:
        quote, is_row = (
            self._document.quote(number),
            self._document.sentences[number].kind == "table",
        )
        statistic = STATISTICS[item["statistic"]]
        for match in NUMBER.finditer(quote):
            value = scaled(statistic, match[1], bool(match[2]))
            written = float(match[1].replace("−", "-"))
            # Only a percentage or a table's cell is scaled by 100, and a bare integer is a count.
            is_plain = "." in match[1] and (is_row or value == written)
            if not (match[2] or is_plain):
                continue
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


def _is_example(detail: Detail, name: str) -> bool:
    """Whether the name is one of the prompt's examples, for any field.

    Such a name counts only where a sentence names it.
    """
    own = identity(detail.kind, name)
    return any(
        own == identity(detail.kind, example) or _spells(example, name) for example in EXAMPLES
    )


def _is_something_else(detail: Detail, name: str) -> bool:
    """Whether the name is a known term of another kind.

    Small models file a metric under tasks, or a model under data sets.
    """
    kinds = {m.kind for m in mentions_in(name) if key(m.spelling) == key(name)}
    return detail.kind not in (*kinds, "name") and bool(kinds & {"metric", "model", "dataset"})


def _names(detail: Detail, name: str, sentence: str) -> bool:
    """Whether the sentence names the term.

    A known term must be that very term: GPT-4o does not name GPT-4.
    """
    if detail.name == "human_scale":
        return set(re.findall(r"\d+", name)) <= set(re.findall(r"\d+", sentence)) and bool(
            set(words(name)) & set(words(sentence))
        )
    wanted = identity(detail.kind, name)
    found = [m for m in mentions_in(sentence) if m.kind == detail.kind]
    if any(identity(detail.kind, mention.spelling) == wanted for mention in found):
        return True
    is_part = any(_spells(name, mention.spelling) for mention in found)
    return _spells(name, sentence) and not (
        is_part and detail.kind in ("metric", "model", "dataset")
    )


def _spells(name: str, sentence: str) -> bool:
    """Whether the sentence has the name as whole words: BLEURT does not spell BLEU."""
    return bool(key(name)) and f" {' '.join(words(name))} " in f" {' '.join(words(sentence))} "
