"""A whole-paper label as a reader's answers, with places instead of quotes."""

from collections.abc import Iterator
from typing import Any

from extraction.agreement import ReportedValue, statistic_named
from extraction.consistency import harmonise
from extraction.schema import NO, QUESTIONS, YES, Answer, Detail, StatedPair, Term, TermKind
from extraction.terms import normalise
from extraction.terms.vocabulary import is_known
from training.whole_labels import Label, places

# A longer name is a phrase of the paper.
_MOST_WORDS = 7


def label_answers(label: Label) -> tuple[Answer, ...]:
    answers = []
    for question in QUESTIONS.values():
        value = label[question.name]
        if question.is_yes_no:
            value = YES if value else NO
        terms = tuple(term for detail in question.details for term in _terms(label, detail))
        own = tuple(place for found in places(label, question.name) for place in found)
        answers.append(Answer(question=question.name, value=value, places=own, terms=terms))
    return harmonise(answers)


def _terms(label: Label, detail: Detail) -> Iterator[Term]:
    """Of several fair values for a single one, the first. A term with no sentence is inferred."""
    items = label.get(detail.name, [])
    items = items if isinstance(items, list) else [items]
    pairs = list(zip(items, places(label, detail.name), strict=False))
    for item, found in pairs if detail.is_list else pairs[:1]:
        value = _value(label, detail, item)
        yield Term(field=detail.name, value=value, places=tuple(found), inferred=not found)


def _value(label: Label, detail: Detail, item: Any) -> str:
    if detail.kind == "agreement":
        parts = {
            name: item[name] for name in ReportedValue.model_fields if item.get(name) is not None
        }
        return ReportedValue(**parts).encode()
    if detail.name == "human_agreement":
        statistic = statistic_named(item["statistic"])
        return f"{statistic.name if statistic else item['statistic']} = {item['value']:g}"
    if detail.kind == "pair":
        metric = next((names for names in label.get("metrics", []) if item[0] in names), item[:1])
        return StatedPair(_name("metric", metric), item[1]).encode()
    return _name(detail.kind, item) if isinstance(item, list) else str(item)


def _name(kind: TermKind, names: list[str]) -> str:
    """The first name that the vocabulary knows, and else the paper's own.

    The paper's own words for a task, a method or an output are a description, so there it is the
    standard name that follows them.
    """
    names = [name for name in names if len(name.split()) <= _MOST_WORDS] or [min(names, key=len)]
    known = [name for name in names if is_known(kind, normalise(kind, name))]
    if known:
        return known[0]
    if kind in ("task", "method", "text"):
        standard = names[1] if len(names) > 1 else names[0]
        return standard[0].upper() + standard[1:]
    return names[0]
