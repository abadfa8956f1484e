"""Checks of an LLM judge. Each searches more widely than the reader before it flags."""

import re
from collections.abc import Iterator

from backend.checking.findings import Finding, Paper, looked_for
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE
from extraction.terms import normalise

_SNAPSHOT = (
    r"(?:[-_@ (]{1,3}(?:(?:version|snapshot|v)[: ]*)?(?:20\d\d-?[01]\d-?[0-3]\d|0\d[0-3]\d)"
    r"|-(?:1[0-2][0-3]\d|00\d))(?![\d%]|\.\d)"
)
_SIZE = re.compile(r"(?i)\d ?b\b|-(?:V|R)\d|-(?:small|base|large|x+l)\b")
_SERVICES = re.compile(r"(?i)(?:chat)?gpt(?!-?(?:oss|j|neo|2))|claude|gemini|davinci|o\d\b")
# What may stand between a model's name and its date without making it another model.
_TAIL = r"(?:[- _.]?(?:turbo|preview|vision|instruct|pro|flash|sonnet|opus|haiku|\d\dk|\d(?!\d)))*"
_PROMPT = re.compile(r"(?i)\bprompts?\b|\btemplates?\b|\brubrics?\b")
_OF_JUDGING = re.compile(
    r"(?i)judg|evaluator|\ball (?:\w+ ){0,2}prompts"
    r"|(?:eval\w*|scoring|rating|assessment|grading) (?:prompt|template|rubric)"
    r"|(?:prompt|template)s? (?:\S+ ){0,4}?(?:for|to|in|of) (?:\S+ ){0,4}?"
    r"(?:\S*eval|scor(?:e|ing)\b|rat(?:e|ing)\b|assess|grad(?:e|ing))"
)
_POINTER = re.compile(r"(?i)\b(?:appendix|app\.|figure|table|fig\.|tab\.|listing)|§|https?://")
_INSTRUCTION = re.compile(
    r"(?i)\b(?:you are|act as|your task is|you will be given|please)\b.{0,80}"
    r"\b(?:judge|evaluat|rate|score|grade|assess)"
)


def about_judges(paper: Paper) -> Iterator[Finding]:
    if not paper.says(JUDGE):
        return
    about = paper.shown(JUDGE)
    compared = paper.shown(COMPARISON) or paper.quotes(
        x for x in paper.lines if _compares(paper, x)
    )
    yield looked_for("judge_not_validated", compared, about)
    names = list(dict.fromkeys(normalise("model", t.value) for t in paper.terms("judge_models")))
    versions = paper.quotes(x for x in paper.lines if any(_pins(x, name) for name in names))
    exact = [t.evidence[0] for t in paper.terms("judge_models") if _is_exact(t.value)]
    detail = f"The judge is called {', '.join(names)}." if names else "Nor was the model's name."
    yield looked_for(
        "judge_version", exact or versions, paper.shown("judge_models") or about, detail
    )
    given = [t.evidence[0] for t in paper.terms("judge_prompt") if t.value == "given"]
    prompts = paper.quotes(x for x in paper.lines if _shows_prompt(paper, x))
    yield looked_for("judge_prompt", given or prompts, about)


def _compares(paper: Paper, line: Line) -> bool:
    is_about_both = {"people", "compare"} <= line.cues and bool({"llm", "judge"} & line.cues)
    is_own = not {"citation", "future", "others"} & line.cues and line.role != "closing"
    return is_about_both and is_own and paper.signals.own(COMPARISON, line) > 0.3


def _is_exact(name: str) -> bool:
    return bool(re.search(_SNAPSHOT, name) or (_SIZE.search(name) and not _SERVICES.match(name)))


def _pins(line: Line, name: str) -> bool:
    """Whether the line gives this model with a date or a size."""
    family = re.split(r"-(?=[A-Za-z]{3})(?!mini|nano)", "GPT-3.5" if name == "ChatGPT" else name)[0]
    spelled = r"[- _.]?".join(re.findall(r"[A-Za-z]+|\d+", family))
    ending = _SNAPSHOT
    if not _SERVICES.match(name):
        ending = r"(?:-oss)?[- _.\d]{0,5}\d ?b\b"
    return bool(spelled and re.search(rf"(?i)\b{spelled}{_TAIL}{ending}", line.text))


def _shows_prompt(paper: Paper, line: Line) -> bool:
    is_placed = line.kind in ("caption", "heading") or _POINTER.search(line.text)
    is_named = is_placed and _PROMPT.search(line.text) and _OF_JUDGING.search(line.text)
    is_for_people = paper.signals.near(HUMAN, line) > max(paper.signals.near(JUDGE, line), 0.3)
    return bool(is_named or (_INSTRUCTION.search(line.text) and not is_for_people))
