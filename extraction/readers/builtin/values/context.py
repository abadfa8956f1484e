"""What a reported value is about: its judge, criterion, data set and level."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from extraction.agreement import ReportedValue, Statistic
from extraction.documents.table import Cell
from extraction.evidence.mentions import Mention, mentions_in
from extraction.evidence.numbers import statistics_in
from extraction.evidence.relevance import JUDGED_BY_LLM
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import COMPARISON, JUDGE, Signals
from extraction.readers.builtin.weights import Features, logit
from extraction.terms import identity
from extraction.terms.vocabulary import key, words

# The feature of a sentence or table that says in so many words that a judge agrees with people.
PLAIN = "plain"
A_JUDGE = re.compile(
    r"\bL[LV]?Ms?\b(?![- ]?generated)|[Jj]udge\b|JUDGE|\bAI\b|GPT|[Vv]erifier|[Aa]uto-?rater"
    r"|[Aa]utomat(?:ic|ed) (?:eval|assess|judg|scor|rating)|[Mm]odel(?:[’']s|-based)? (?:judg|eval)"
)
_STUDIES_JUDGES = re.compile(
    r"(?i)\b(?:judges?|evaluators?|reward models?|verifiers?|critics?|meta-?evaluat\w+|metrics?"
    r"|automat\w+ evaluation|evaluation (?:framework|method)|detect\w*|fact[- ]check\w*)\b"
)
_DEFINED = re.compile(r" \(([A-Z][A-Za-z]{0,4})\)")
# In a sentence about agreement, these words rarely name what was rated.
_VAGUE_CRITERIA = frozenset(
    {"Consistency", "Accuracy", "Preference", "Quality", "Validity", "Similarity", "Correctness"}
)
_SYSTEM_LEVEL = re.compile(r"(?i)\b(?:system|model|sys)[- ]level")
_OUTPUT_LEVEL = re.compile(
    r"(?i)\b(?:segment|seg|summary|sample|instance|sentence|turn|example|output|response)[- ]level"
)
_SHORTEST_ABBREVIATION = 3
_STEM = 6

label_mentions = lru_cache(maxsize=4096)(mentions_in)


class Value(NamedTuple):
    """A number that may be a reported value."""

    reported: ReportedValue
    lines: tuple[Line, ...]
    cell: Cell | None
    features: Features


@dataclass
class Context:
    """The paper's own judges, criteria and data sets, as it spells them."""

    signals: Signals
    judges: list[str]
    criteria: list[str]
    datasets: list[str]

    @cached_property
    def features(self) -> Features:
        signals, opening = self.signals, self.signals.scan.opening
        studying = [bool(_STUDIES_JUDGES.search(line.text)) for line in opening]
        return {
            **{f"paper:{q}": logit(signals.top(q)) / 4 for q in (JUDGE, COMPARISON)},
            "paper:meta": 2 * signals.wording["meta-evaluation"],
            "paper:title": float(any(studying[:1])),
            "paper:abstract": 2 * sum(studying) / max(len(studying), 1),
        }

    @cached_property
    def abbreviations(self) -> dict[str, Statistic]:
        """Statistics by the abbreviations that the paper defines: "Pearson correlation (PC)"."""
        found = {}
        for line in self.signals.scan.lines:
            for match in _DEFINED.finditer(line.text) if "compare" in line.cues else ():
                before = line.text[max(0, match.start() - 36) : match.start()].rpartition(")")[2]
                named = [s for s, _ in statistics_in(before) if s.name != "Correlation"]
                if named and match[1][0] == named[-1].name[0]:
                    found[key(match[1])] = named[-1]
        return found

    def judges_in(self, text: str) -> list[str]:
        mentions = label_mentions(text)
        named = [m.spelling for m in mentions if m.entry.group == "llm"]
        return named or _own(self.judges, text) or [m.spelling for m in mentions if is_judged(m)]

    def speaks_of_a_judge(self, text: str) -> bool:
        """Whether the text mentions a judge, by name or by a word such as "LLM"."""
        return bool(self.judges_in(text) or A_JUDGE.search(text))

    def is_own_judge(self, text: str) -> bool:
        own = {identity("model", judge) for judge in self.judges}
        return any(identity("model", judge) in own for judge in self.judges_in(text))

    def is_in_opening(self, name: str) -> bool:
        """Whether it is a coined name that the title or abstract has, and so the paper's own."""
        is_name = len(name) > 2 and not (name.istitle() or name.islower())
        return is_name and name.lower() in self._opening

    @cached_property
    def _opening(self) -> str:
        return " ".join(line.text for line in self.signals.scan.opening).lower()

    def describe(
        self, statistic: Statistic, value: float, labels: Sequence[str], sentences: Sequence[str]
    ) -> ReportedValue:
        """The value with its criterion, judge, data set and level.

        Each part comes from the first of the labels and sentences that names just one.
        """
        texts = [*labels, *sentences]
        criteria = [*map(self._labelled_criteria, labels), *map(self._criteria, sentences)]
        return ReportedValue(
            statistic=statistic.name,
            value=value,
            criterion=_first(criteria),
            judge_model=_first(map(self.judges_in, texts)),
            dataset=_first(map(self._datasets, texts)),
            level=next(filter(None, map(_level, texts)), None),
        )

    def _labelled_criteria(self, label: str) -> list[str]:
        """The criteria that a table's label names, in full or shortened as in "Coh."."""
        if statistics_in(label) or self.judges_in(label):
            return []
        named = [m.spelling for m in label_mentions(label) if m.kind == "criterion"]
        short = key(label) if len(key(label)) >= _SHORTEST_ABBREVIATION else "?"
        shortened = [name for name in self.criteria if key(name).startswith(short)]
        return _own(self.criteria, label) or named or shortened

    def _criteria(self, sentence: str) -> list[str]:
        own = {identity("criterion", name) for name in self.criteria}
        return [
            m.spelling
            for m in label_mentions(sentence)
            if m.kind == "criterion"
            and identity("criterion", m.spelling) in own
            and (m.entry.name not in _VAGUE_CRITERIA or m.spelling.istitle())
        ]

    def _datasets(self, text: str) -> list[str]:
        named = [m.spelling for m in label_mentions(text) if m.kind == "dataset"]
        return named or _own(self.datasets, text)


def stems(prefix: str, text: str, weight: float) -> Features:
    """The words of a text as features. The names of models and metrics are no evidence."""
    parts, start = [], 0
    for mention in label_mentions(text):
        if mention.kind in ("model", "dataset") or is_ordinary_metric(mention):
            parts += [text[start : mention.start], f"a{mention.kind}"]
            start = mention.end
    found = words(" ".join([*parts, text[start:]]))
    return {f"{prefix}:{word[:_STEM]}": weight for word in found if word.isalpha()}


def is_judged(mention: Mention) -> bool:
    return mention.kind == "metric" and mention.entry.name in JUDGED_BY_LLM


def is_ordinary_metric(mention: Mention) -> bool:
    is_metric = mention.kind == "metric" or mention.entry.group == "encoder"
    return is_metric and not is_judged(mention) and not statistics_in(mention.spelling)


def _own(names: list[str], text: str) -> list[str]:
    spaced = _spaced(text)
    return [name for name in names if _spaced(name) in spaced]


@lru_cache(maxsize=4096)
def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _first(options: Iterable[list[str]]) -> str | None:
    """The name in the first list that has any, if it has no other."""
    names = next(filter(None, options), [])
    return names[0] if len({key(name) for name in names}) == 1 else None


def _level(text: str) -> Literal["output", "system"] | None:
    system, output = _SYSTEM_LEVEL.search(text), _OUTPUT_LEVEL.search(text)
    if bool(system) == bool(output):
        return None
    return "system" if system else "output"
