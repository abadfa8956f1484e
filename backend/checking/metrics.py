"""Checks of the automatic metrics."""

import re
from collections.abc import Iterator

from backend.checking.findings import Finding, Paper, looked_for
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import HUMAN, JUDGE
from extraction.schema import Evidence
from extraction.stated_pairs import StatedPair
from extraction.terms import normalise
from extraction.terms.vocabulary import is_known

_N_GRAM = {
    "BLEU", "Self-BLEU", "iBLEU", "GLEU", "NIST", "ROUGE", "METEOR", "chrF", "TER", "RIBES",
    "CIDEr", "SARI", "PARENT", "PINC", "Distinct-n", "Novel n-grams", "Knowledge F1", "Exact Match",
    "Word Error Rate", "Character Error Rate", "Edit Distance", "Jaccard Similarity",
    "Repetition Rate", "Type-Token Ratio",
}  # fmt: skip
# Over tokens these count overlap, and over labels they do not.
_EITHER = {"F1", "Precision", "Recall"}
# The name says what is measured.
_SELF_EVIDENT = re.compile(
    r"Accuracy|Rate$|Ratio$|Similarity|Precision|Recall|Correlation|Error|Match$|F1|F0|Pass@|MSE"
    r"|Length|Coverage|Density|Diversity|Toxicity|Distance|Lagging|Novel|Read|Fact|Hits@|MRR|nDCG"
    r"|^MAP|^AU"
)
_GENERIC = re.compile(r"(?i)quality|performance|overall|prefer|correct|accura|effective")
_PURPOSE = re.compile(
    r"(?i)\b(?:measur|assess|captur|quantif|gaug|reflect|evaluat|indicat|estimat|comput|calculat"
    r"|check|consider|count|compar)\w* (?:\S+ ){0,7}?(?:how\b|whether|degree|extent|ratio\b"
    r"|percentage|proportion|number of|fraction|precision|recall|matching|correctness|accuracy)"
    r"|\bto (?:measure|assess|capture|quantify|detect) (?!(?:[\w'’-]+ ){0,4}?(?:quality|perf|effect"
    r"|model|system|generat|result|output|transl|summar|our|it\b|them))"
    r"|overlap|similarit|\bdivers|repetit|n-gram (?:match|precision|recall)"
)
_REFERS_BACK = re.compile(r"(?:It|This|These|They|Both|The (?:former|latter|metrics?|scores?))\b")
_NEXT_CLAUSE = re.compile(r"[,;] (?:and|while|as well as) |; ")
_MOST_QUOTES = 3


def about_metrics(paper: Paper) -> Iterator[Finding]:
    used = {normalise("metric", t.value): t.evidence[0] for t in paper.terms("metrics")}
    if not used:
        return
    if used.keys() - _EITHER:
        yield _beyond_n_grams(paper, used)
    # A paper that coins a metric defines it.
    known = (name for name in used if is_known("metric", name))
    if needing := [name for name in known if not _SELF_EVIDENT.search(name)]:
        stated = {name: _purpose(paper, name) for name in needing}
        bare = [name for name in needing if not stated[name]]
        found = [] if bare else [quote for quotes in stated.values() for quote in quotes]
        about = [used[name] for name in bare]
        detail = f"This concerns {', '.join(bare)}."
        yield looked_for("metrics_without_criterion", found, about, detail, _MOST_QUOTES)


def _beyond_n_grams(paper: Paper, used: dict[str, Evidence]) -> Finding:
    others = [quote for name, quote in used.items() if name not in _N_GRAM | _EITHER]
    tabled = (
        line
        for line in paper.lines
        if line.kind in ("table", "caption") or {"we", "use"} <= line.cues or _lists_metrics(line)
        for mention in line.of("metric")
        if (mention.entry.group == "generation" or _lists_metrics(line))
        and mention.entry.name not in _N_GRAM | _EITHER
        and "negation" not in line.cues
    )
    found = others or paper.shown(JUDGE) * paper.says(JUDGE) or paper.quotes(tabled)
    detail = f"They are {', '.join(used)}." + " People also assess the text." * paper.says(HUMAN)
    return looked_for("only_ngram_metrics", found, list(used.values()), detail)


def _lists_metrics(line: Line) -> bool:
    beside_n_grams = any(mention.entry.name in _N_GRAM for mention in line.of("metric"))
    return beside_n_grams and {"metric", "use"} <= line.cues and line.role == "experiment"


def _purpose(paper: Paper, metric: str) -> list[Evidence]:
    """The first sentence that says what the metric is for. It may follow the one that names it."""
    for term in paper.terms("metric_criteria"):
        if (pair := StatedPair.parse(term.value)) and normalise("metric", pair.metric) == metric:
            return list(term.evidence[:1])
    lines = paper.signals.scan.lines
    for line in paper.lines:
        if line.kind == "table" or all(m.entry.name != metric for m in line.of("metric")):
            continue
        after = lines[line.number + 1 : line.number + 2]
        after = [x for x in after if _REFERS_BACK.match(x.text) or len(line.tokens) < 9]
        if stating := [x for x in (line, *after) if _names_a_quality(x, metric)]:
            return paper.quotes(stating[:1])
    return []


def _names_a_quality(line: Line, metric: str) -> bool:
    """In "BLEU, and Distinct for diversity", the quality is not BLEU's."""
    own = next((m for m in line.of("metric") if m.entry.name == metric), None)
    end = len(line.text)
    if own and (turn := _NEXT_CLAUSE.search(line.text, own.end)):
        others = (m for m in line.of("metric") if m.entry.name != metric)
        is_list_end = line.text.count(",", 0, turn.start()) > 0
        if not is_list_end and any(0 <= m.start - turn.end() < 6 for m in others):
            end = turn.start()
    qualities = (m.entry.name for m in line.of("criterion") if m.start < end)
    return any(not _GENERIC.search(q) for q in qualities) or bool(
        _PURPOSE.search(line.text, 0, end)
    )
