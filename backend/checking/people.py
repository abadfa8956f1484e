"""Checks of a human evaluation. Each searches more widely than the reader before it flags."""

import re
from collections.abc import Iterator

from backend.checking.findings import Finding, Paper, looked_for
from extraction.evidence.numbers import COUNT
from extraction.evidence.parties import AMONG_PEOPLE
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import HUMAN

_PERSON = (
    "annotator|rater|judge|evaluator|assessor|participant|subject|worker|crowdworker|turker"
    "|volunteer|student|expert|speaker|linguist|translator|author|researcher|label+er|reviewer"
    "|person|people|individual|professional"
)
_COUNTED = re.compile(
    rf"(?i)(?:{COUNT}|\b(?:one|a single|both)) (?:of the )?"
    r"(?:(?!(?:of|to|for|by|and|we|the) )[\w.-]+(?<!s) ){0,3}?"
    rf"(?:(?:{_PERSON})s?|humans|users|(?:rating|judge?ment|annotation)s (?:per|for each))\b"
    r"(?![- ](?:eval(?!uator)|stud|written|pref))"
)
_ALONE = re.compile(
    r"(?i)\b(?:one|a single) (?:of the authors|(?:\w+ )?(?:annotator|rater|evaluator)\b)"
    r"|\bthe first author\b"
)
_QUESTION = re.compile(
    r"(?i)\b(?:whether|which (?:\w+ ){1,4}(?:better|best|more)|how (?:well|much|\w+ the)|prefer"
    r"|criteri|in terms of|aspects|dimensions|error (?:types|categories))"
)
_COEFFICIENT = re.compile(
    r"(?i)fleiss|krippen|cohen(?!\W{0,3}s? ?d\b| et| and)|kappa|κ|\bICC\b|gwet"
)
_AGREEMENT = re.compile(r"(?i)agree|reliab|consisten|correlat|\bIAA\b")
_VALUE = re.compile(r"(?<![\d.])0?\.\d|\d ?\\?%|\b\d\d\.\d")
_POINTER = re.compile(r"\bTable\b|\bAppendix\b")
_NEAR = 0.2


def about_people(paper: Paper) -> Iterator[Finding]:
    if not paper.says(HUMAN):
        return
    reused = [t.evidence[0] for t in paper.terms("human_ratings") if t.value == "reused"]
    is_about_evaluation = paper.reading.answer("paper_type").value != "system"
    if reused and (is_about_evaluation or not paper.terms("human_evaluators")):
        yield looked_for("human_ratings_reused", reused, [])
        return
    about = paper.shown(HUMAN)
    near = [x for x in paper.lines if paper.signals.near(HUMAN, x) >= _NEAR or "raters" in x.cues]
    prose = [line for line in near if line.kind in ("prose", "caption")]
    asked = (x for x in paper.passage(HUMAN) if x.of("criterion") or _QUESTION.search(x.text))
    yield looked_for("human_criteria", paper.shown("human_criteria") or paper.quotes(asked), about)
    counted = paper.shown("human_evaluators") or paper.quotes(
        line for line in prose if _COUNTED.search(line.text)
    )
    yield looked_for("human_evaluators", counted, about)
    agreement = paper.shown("human_agreement") or paper.quotes(
        line for line in paper.lines if _gives_agreement(paper, line)
    )
    is_alone = bool(counted and _ALONE.search(counted[0].quote))
    detail = "It seems to have one evaluator, and agreement needs two." * is_alone
    yield looked_for("human_agreement", agreement, counted if is_alone else about, detail)


def _gives_agreement(paper: Paper, line: Line) -> bool:
    is_among_people = AMONG_PEOPLE.search(line.text) and _AGREEMENT.search(line.text)
    is_named = _COEFFICIENT.search(line.text) and "llm" not in line.cues
    is_rate = "raters" in line.cues and "agreement" in line.tokens and "llm" not in line.cues
    if not (is_among_people or is_named or is_rate):
        return False
    if line.kind == "table" or _VALUE.search(line.text):
        return True
    following = paper.signals.scan.lines[line.number + 1 : line.number + 2]
    is_given = _POINTER.search(line.text) or any(_VALUE.search(x.text) for x in following)
    return bool(is_given) and not {"negation", "future"} & line.cues
