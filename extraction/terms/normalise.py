"""One name for each term. A spelling's name depends on the vocabulary alone, never on order."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import pycountry

from extraction.agreement import ReportedValue, statistic_named
from extraction.schema import StatedPair, TermKind
from extraction.terms.vocabulary import (
    TOKEN,
    Vocabulary,
    key,
    plain_key,
    title_case,
    vocabulary,
    words,
)

_SIZE = r"(?:\d+x)?\d+(?:\.\d+)?[bm]"
_SIZE_WORDS = ("small", "base", "medium", "large", "big", "xl", "xxl")
_VARIANTS = (
    *_SIZE_WORDS,
    *("turbo", "mini", "nano", "instruct", "chat", "pro", "flash", "ultra", "opus", "sonnet"),
    *("haiku", "preview", "vision", "vl", "coder", "math", "distill", "max", "plus", "nemo"),
)
_PART = re.compile(
    rf"{_SIZE}(?![a-z])|[vr]\d+(?:\.\d+)?|\d+(?:\.\d+)*(?:[ov](?![a-z]))?|[^\W\d_]+|\+"
)
_VERSION = re.compile(r"[vr]?\d(?:\.\d+)?[ov]?|00\d|\d\d")
_LOWER_CASE = re.compile(r"\do|v\d+\.\d+|turbo|mini|nano|preview|" + "|".join(_SIZE_WORDS[:5]))
_UPPER_CASE = re.compile(rf"{_SIZE}|[vr]\d+(\.\d+)?|\dv|x+l|vl|it|hf")
# The letter o of GPT-4o is often read as a zero.
_MISREAD = re.compile(r"(?i)\b(gpt[- ]?4)0\b")
_ALIAS_IN_BRACKETS = re.compile(r"(?i)^chatgpt[- \w]*\((gpt[^()]+)\)$")

_BRACKETS = re.compile(r"\s*\(([^()]*)\)")
_METRIC_FILLER = re.compile(
    r"(?i)^(?:(?:corpus|sentence|system|segment)[- ](?:level[- ])?|(?:macro|micro|weighted|average"
    r"|averaged|avg\.?|mean|top[- ]?[\dk]+|case[- ](?:in)?sensitive|(?:de)?tokeni[sz]ed)[- _]+"
    r"|[Δ∆] ?)+"
    r"|(?:[- _](?:scores?|metrics?|values?|coefficient|macro|micro))+$"
)
_K_VALUE = re.compile(
    r"(?i)(?:[-_ ]?@ ?\w+|[-_ ]?\{[^{}]*\}|(?:[-_/, ]+(?:\d+|[klnw])|(?<=[a-z]{3})\d)+)$"
)
_SCORE_PART = re.compile(r"(?i)[-_ ]+(?:f1?|f-?score|precision|recall|p|r)$")
_EDITION = re.compile(r"(?i)\b(WMT|IWSLT|newstest)[-_ '’]{0,3}(?:20)?([012]\d)(?!\d)")
_TASK_ACRONYMS = {"qa": "question answering", "mt": "machine translation", "dialog": "dialogue"}
_RATING = re.compile(r"(?i)(?<=\w) (?:scores?|ratings?|overall|level)$")
_NEGATIONS = frozenset({"non", "no", "not", "lack", "absence", "without", "anti", "self"})
_LINKS = frozenset({"of", "to", "with", "in", "for"})
_OTHER_LANGUAGE = frozenset({"old", "middle", "ancient", "classical", "pidgin", "creole", "non"})


def normalise_model(spelling: str) -> str:
    name = _MISREAD.sub(r"\1o", _ALIAS_IN_BRACKETS.sub(r"\1", spelling))
    name = re.sub(r"(?i)^(?:[\w.-]+/|openai[ -])(?=.)", lambda m: _publisher(m[0]), name)
    family, rest = _split_family(name)
    if family is None or re.search(r"[(+/,&]", rest):
        return spelling
    parts = _PART.findall(re.sub(r"(?<![a-z])([vr])-(?=\d)|(?<=\dx)-", r"\1", rest.lower()))
    if family == "Claude" and len(parts) > 1 and all(re.fullmatch(r"\d", p) for p in parts[:2]):
        parts[:2] = [".".join(parts[:2])]
    versions = vocabulary("model").entries[family].versions
    version = [p for p in parts[:2] if p in versions][:1] or [
        p for p in parts[:1] if _VERSION.fullmatch(p)
    ]
    size = [p for p in parts if re.fullmatch(_SIZE, p)]
    if "distill" in parts:
        size = []
    for part in version + size:
        parts.remove(part)
    if family == "ChatGPT" and version:
        family = "GPT"
    return "-".join([family, *map(_styled, version + size + parts)])


def _publisher(prefix: str) -> str:
    """The prefix, or nothing if it is a publisher's: "google/" goes, "BART/" of "BART/T5" stays."""
    return (
        prefix if _split_family(prefix)[0] and not re.match(r"(?i)meta|qwen|deep", prefix) else ""
    )


def _split_family(name: str) -> tuple[str | None, str]:
    names = vocabulary("model").names
    found: tuple[str | None, str] = (None, name)
    for token in list(TOKEN.finditer(name))[:4]:
        if family := names.get(key(name[: token.end()])):
            found = (family, name[token.end() :])
    return found


def _styled(part: str) -> str:
    if _LOWER_CASE.fullmatch(part):
        return part
    return (
        part.upper().replace("X", "x", part[0].isdigit())
        if _UPPER_CASE.fullmatch(part)
        else part.capitalize()
    )


@cache
def name_tail(family: str) -> re.Pattern[str]:
    """Matches what may follow a family's name in running text as part of the model's name."""
    versions = sorted(vocabulary("model").entries[family].versions, key=len, reverse=True)
    version = "|".join(map(re.escape, versions)) or "(?!)"
    return re.compile(
        rf"(?:(?: ?[-_] ?| )?(?:{version})(?!\.?\d|[a-z]))?"
        rf"(?:(?: ?[-_] ?| )?(?:{_SIZE}|{'|'.join(_VARIANTS)})(?![a-z\d])"
        r"|-(?:v\d\.\d|[01]\d[0-3]\d|20\d\d-\d\d-\d\d)(?!\d))*",
        re.IGNORECASE,
    )


@lru_cache(maxsize=200_000)
def normalise(kind: TermKind, spelling: str) -> str:
    """The vocabulary's name for a spelling, or the tidied spelling where it has none."""
    spelling = " ".join(spelling.split())
    normaliser = _NORMALISERS.get(kind)
    return normaliser(spelling) if normaliser and key(spelling) else spelling


def identity(kind: TermKind, spelling: str) -> str:
    """A key that is equal for two spellings of one term."""
    name = normalise(kind, spelling)
    if kind not in _NORMALISERS or kind == "agreement":
        return name.casefold()
    return plain_key(name)


def _known(terms: Vocabulary, spelling: str) -> str | None:
    """The vocabulary's name for a spelling, even for "Perplexity (PPL)" or "Perplexity PPL"."""
    if name := terms.exact(spelling) or terms.exact(_BRACKETS.sub("", spelling)):
        return name
    parts = words(spelling)
    for cut in range(1, len(parts)):
        head, tail = " ".join(parts[:cut]), "".join(parts[cut:])
        name = terms.exact(head)
        if name and (terms.exact(tail) == name or tail == "".join(w[0] for w in parts[:cut])):
            return name
    return None


def _metric(spelling: str) -> str:
    metrics = vocabulary("metric")
    forms = list(_metric_forms(spelling))
    name = next(filter(None, (_known(metrics, form) for form in forms)), None)
    return name or metrics.fuzzy(forms[-1]) or spelling


def _metric_forms(spelling: str) -> Iterator[str]:
    """The spelling, then ever barer forms of it, down to the family's name."""
    yield spelling
    form = _BRACKETS.sub("", spelling).strip()
    yield re.sub(r"@ ?\w+$", "@k", form)
    for _ in range(2):
        for pattern in (_K_VALUE, _METRIC_FILLER):
            form = pattern.sub("", form) or form
            yield form
        family = _K_VALUE.sub("", _SCORE_PART.sub("", form))
        if vocabulary("metric").exact(family) in ("ROUGE", "BERTScore", "BARTScore"):
            yield family


def _task(spelling: str) -> str:
    spelling = re.sub(r"(?i)^other ?: ?(?=\w)", "", spelling)
    tasks = vocabulary("task")
    expanded = re.sub(r"\w+", lambda m: _TASK_ACRONYMS.get(m[0].lower(), m[0]), spelling)
    name = _known(tasks, spelling) or _known(tasks, expanded) or tasks.fuzzy(expanded)
    return name or title_case(expanded)


def _criterion(spelling: str) -> str:
    criteria = vocabulary("criterion")
    name = _known(criteria, spelling) or _key_quality(spelling) or criteria.fuzzy(spelling)
    return name or "/".join(map(title_case, spelling.split("/")))


def _key_quality(spelling: str) -> str | None:
    """The known criterion that heads "language fluency" or "relevance to the topic"."""
    parts = words(_RATING.sub("", _BRACKETS.sub("", spelling)))
    if _NEGATIONS.intersection(parts) or re.search(r"(?i)[/&,;]|\b(?:and|or)\b", spelling):
        return None
    head = parts[: next((i for i, word in enumerate(parts) if word in _LINKS), None)]
    criteria = vocabulary("criterion")
    return next(filter(None, (criteria.exact(" ".join(head[i:])) for i in range(len(head)))), None)


def _language(spelling: str) -> str:
    languages = vocabulary("language")
    if name := _known(languages, spelling):
        return name
    code = re.fullmatch(r"([A-Za-z]{2}|[a-z]{3})(?:[-_][A-Z][A-Za-z]{1,3})?", spelling)
    if code and spelling not in ("all", "any"):
        letters = code[1]
        found = pycountry.languages.get(**{f"alpha_{len(letters)}": letters})
        found = found or pycountry.languages.get(bibliographic=letters)
        if found:
            name = found.name.partition(" (")[0]
            return _language(name) if name.lower() != letters.lower() else name
    *variety, head = words(_BRACKETS.sub("", spelling)) or [""]
    if not any(word in _OTHER_LANGUAGE or languages.exact(word) for word in variety):
        name = languages.exact(head)
    return name or languages.fuzzy(spelling) or title_case(spelling)


def _dataset(spelling: str) -> str:
    if edition := _EDITION.search(spelling):
        return ("IWSLT" if edition[1].upper() == "IWSLT" else "WMT") + edition[2]
    datasets = vocabulary("dataset")
    bare = re.sub(r"(?i)^the | (?:data ?set|corpus|benchmark)$", "", spelling)
    return _known(datasets, spelling) or _known(datasets, bare) or datasets.fuzzy(bare) or spelling


def _method(spelling: str) -> str:
    methods = vocabulary("method")
    if "likert" in words(spelling):
        return "Likert Scale"
    return _known(methods, spelling) or methods.fuzzy(spelling) or title_case(spelling)


def _agreement(spelling: str) -> str:
    reported = ReportedValue.model_validate_json(spelling)
    statistic = statistic_named(reported.statistic)
    names = {"statistic": statistic.name if statistic else reported.statistic}
    for part, kind in _AGREEMENT_PARTS.items():
        if written := getattr(reported, part):
            names[part] = normalise(kind, written)
    return reported.model_copy(update=names).encode()


def _pair(spelling: str) -> str:
    if not (pair := StatedPair.parse(spelling)):
        return spelling
    named = StatedPair(normalise("metric", pair.metric), normalise("criterion", pair.criterion))
    return named.encode()


_AGREEMENT_PARTS: dict[str, TermKind] = {
    "criterion": "criterion",
    "judge_model": "model",
    "dataset": "dataset",
}
_NORMALISERS: dict[TermKind, Callable[[str], str]] = {
    "metric": _metric,
    "task": _task,
    "criterion": _criterion,
    "language": _language,
    "dataset": _dataset,
    "model": normalise_model,
    "method": _method,
    "agreement": _agreement,
    "pair": _pair,
}
