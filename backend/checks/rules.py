"""The checks of a paper's metrics, judges and human evaluation, and what they find."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from backend.pipeline.tasks import parse_file
from backend.pipeline.workers import run_isolated
from backend.sources.upload import File
from extraction.errors import DocumentError
from extraction.evidence.numbers import AMONG_PEOPLE, COUNT
from extraction.evidence.scan import Line
from extraction.readers.builtin import details
from extraction.readers.builtin.analysis import analyse
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Signals
from extraction.schema import (
    METHODS,
    QUESTION_OF,
    STATED_PAIRS,
    YES,
    Evidence,
    Frozen,
    Reading,
    StatedPair,
    Term,
)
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
_VALUE_POINTER = re.compile(r"\bTable\b|\bAppendix\b")
_NEAR = 0.2

_SURE = 0.7


class Check(NamedTuple):
    """A check's wording: its titles when flagged and found, what it searches for, and advice."""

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
        "One name can mean several versions. Give the snapshot or checkpoint.",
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
    """The result of one check: a flag, or something that was found.

    A flag's ``evidence`` shows what it is about. Otherwise it shows what was found. Unless
    ``is_sure``, the paper may not have the kind of evaluation that the flag is about.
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
    """A paper as the checks see it: its reading and its sentence-level signals."""

    reading: Reading
    signals: Signals

    @cached_property
    def lines(self) -> list[Line]:
        """The paper's lines, without the related work."""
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


def about_metrics(paper: CheckedPaper) -> Iterator[Finding]:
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


def _beyond_n_grams(paper: CheckedPaper, used: dict[str, Evidence]) -> Finding:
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
    found = others or (paper.shown(JUDGE) if paper.says(JUDGE) else []) or paper.quotes(tabled)
    detail = f"They are {', '.join(used)}."
    if paper.says(HUMAN):
        detail += " People also assess the text."
    return looked_for("only_ngram_metrics", found, list(used.values()), detail)


def _lists_metrics(line: Line) -> bool:
    beside_n_grams = any(mention.entry.name in _N_GRAM for mention in line.of("metric"))
    return beside_n_grams and {"metric", "use"} <= line.cues and line.role == "experiment"


def _purpose(paper: CheckedPaper, metric: str) -> list[Evidence]:
    """The first sentence that says what the metric is for. It may follow the one that names it."""
    for term in paper.terms(STATED_PAIRS):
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
    """Whether the line names a quality or a purpose for this metric.

    In "BLEU, and Distinct for diversity", the quality is not BLEU's.
    """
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


def about_judges(paper: CheckedPaper) -> Iterator[Finding]:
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


def _compares(paper: CheckedPaper, line: Line) -> bool:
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


def _shows_prompt(paper: CheckedPaper, line: Line) -> bool:
    is_placed = line.kind in ("caption", "heading") or _POINTER.search(line.text)
    is_named = is_placed and _PROMPT.search(line.text) and _OF_JUDGING.search(line.text)
    is_for_people = paper.signals.near(HUMAN, line) > max(paper.signals.near(JUDGE, line), 0.3)
    return bool(is_named or (_INSTRUCTION.search(line.text) and not is_for_people))


def about_people(paper: CheckedPaper) -> Iterator[Finding]:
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
    detail = "It seems to have one evaluator, and agreement needs two." if is_alone else ""
    yield looked_for("human_agreement", agreement, counted if is_alone else about, detail)


def _gives_agreement(paper: CheckedPaper, line: Line) -> bool:
    is_among_people = AMONG_PEOPLE.search(line.text) and _AGREEMENT.search(line.text)
    is_named = _COEFFICIENT.search(line.text) and "llm" not in line.cues
    is_rate = "raters" in line.cues and "agreement" in line.tokens and "llm" not in line.cues
    if not (is_among_people or is_named or is_rate):
        return False
    if line.kind == "table" or _VALUE.search(line.text):
        return True
    following = paper.signals.scan.lines[line.number + 1 : line.number + 2]
    is_given = _VALUE_POINTER.search(line.text) or any(_VALUE.search(x.text) for x in following)
    return bool(is_given) and not {"negation", "future"} & line.cues


class Draft(NamedTuple):
    """A checked paper: its file name, title, reading and findings."""

    file: str
    title: str | None
    reading: Reading
    findings: list[Finding]


def read_draft(file: File) -> Draft:
    """Reads and checks a paper in a separate process. Raises DocumentError with the reason."""
    try:
        return run_isolated(examine, file)
    except DocumentError as error:
        raise DocumentError(f"{file.name}: {error}") from error


def examine(file: File) -> Draft:
    """Reads and checks a paper in this process."""
    _, document, reading = parse_file(file, read=True)
    assert reading is not None
    if reading.failure:
        raise DocumentError(reading.failure)
    paper = CheckedPaper(reading, analyse(document).signals)
    sureness = {question: reading.answer(question).confidence or 0 for question in METHODS}
    is_own = reading.answer("paper_type").value != "survey"
    findings = [
        finding.model_copy(update={"is_sure": is_own and sureness[question] >= _SURE})
        for question, checks in zip(
            METHODS, (about_metrics, about_judges, about_people), strict=True
        )
        for finding in checks(paper)
    ]
    return Draft(file.name, document.title, reading, findings)
