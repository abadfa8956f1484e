"""The last stage: features of a whole paper, one set for each question."""

import math
import re
from collections import defaultdict
from collections.abc import Callable

from extraction.evidence.relevance import JUDGED_BY_LLM, use_score
from extraction.readers.builtin.analysis import SHORT_PAPER, Analysis
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Signals
from extraction.readers.builtin.weights import Features, logit
from extraction.terms.vocabulary import vocabulary

_POOLED = 8
_POOLED_LENGTH = 3.5
_OF_THE_FIELD = ("Text Generation", "Surface Realisation", "Referring Expression Generation")
_SURVEY = re.compile(r"(?i)\b(?:survey|systematic review|position paper|overview of|we review)\b")


def _strength(signals: Signals, question: str) -> Features:
    scores = [*sorted(signals.sentences[question].values(), reverse=True), *[0.0] * 4]
    return {
        **{f"{question}:top{rank + 1}": logit(scores[rank]) / 3 for rank in (0, 1, 3)},
        f"{question}:total": math.log1p(sum(score for score in scores if score > 0.2)),
    }


def _best_sentences(signals: Signals, question: str) -> Features:
    """The features of the best few sentences, pooled, for what no single one settles."""
    pooled: Features = defaultdict(float)
    for line in signals.best(question)[:_POOLED]:
        share = math.sqrt(signals.own(question, line))
        for name, value in signals.features[question][line.number].items():
            pooled[name] += share * value
    damped = {name: math.log1p(value) for name, value in pooled.items()}
    length = math.hypot(*damped.values()) or 1.0
    return {POOLED + name: _POOLED_LENGTH * value / length for name, value in damped.items()}


def _generation(signals: Signals) -> Features:
    scan, tasks = signals.scan, vocabulary("task").entries
    opening = {line.number for line in scan.opening}
    counts = dict.fromkeys(
        (
            f"{what}:{group}"
            for what in ("task", "opening", "data")
            for group in ("generation", "understanding")
        ),
        0,
    )
    for line, mention in scan.mentions("task"):
        counts[f"task:{mention.entry.group}"] += line.role != "related"
        counts[f"opening:{mention.entry.group}"] += 3 * (line.number in opening)
    for line, mention in scan.mentions("dataset"):
        counts[f"data:{tasks[mention.entry.group].group}"] += line.role != "related"
    generating, understanding = counts["opening:generation"], counts["opening:understanding"]
    title = [m.entry.group for x in scan.opening[:1] for m in x.of("task")]
    outputs = math.log1p(100 * sum("output" in x.cues for x in scan.lines) / len(scan.lines))
    return {
        **{name: math.log1p(count) / 2 for name, count in counts.items()},
        # Unlike the counts, these hold for a short paper too.
        "opening share": generating / (generating + understanding + 1),
        "opens on generation": float(generating >= 6 and not understanding),
        **{f"title:{group}": 1.0 for group in title},
        **_metric_use(signals),
        "wording": logit(signals.wording["generation"]),
        "outputs": outputs,
        "human": signals.top(HUMAN),
        "judge": signals.top(JUDGE),
        **{f"sure of {question}": logit(signals.top(question)) / 3 for question in (HUMAN, JUDGE)},
        "human on outputs": signals.top(HUMAN) * outputs,
        "human, and no model": signals.top(HUMAN) * (not scan.mentions("model")),
    }


def _metric_use(signals: Signals) -> Features:
    features = {}
    for group in ("generation", "general"):
        lines = [
            line
            for line, mention in signals.scan.mentions("metric")
            if mention.entry.group == group and line.role != "related"
        ]
        features[f"metrics:{group}"] = math.log1p(len(lines)) / 2
        features[f"use:{group}"] = max([0.0, *map(use_score, lines)]) / 3
    return features


def _metrics(signals: Signals) -> Features:
    lines = [line for line in signals.scan.lines if line.role != "related"]
    return {
        **_metric_use(signals),
        "said": math.log1p(sum({"metric", "we", "use"} <= line.cues for line in lines)),
        "named": math.log1p(sum("metrics" in x.tokens or "metric" in x.tokens for x in lines)) / 2,
        "wording": logit(signals.wording["generation"]) / 3,
    }


def _human(signals: Signals) -> Features:
    return {
        **_strength(signals, HUMAN),
        **_best_sentences(signals, HUMAN),
        "section": float(any(line.role == "human" for line in signals.scan.lines)),
        "meta": signals.wording["meta-evaluation"],
    }


def _judge(signals: Signals) -> Features:
    lines = [line for line in signals.scan.lines if line.role != "related"]
    judged = sum(m.entry.name in JUDGED_BY_LLM for line in lines for m in line.mentions)
    return {
        **_strength(signals, JUDGE),
        "section": float(any(line.role == "judge" for line in lines)),
        "judged": math.log1p(judged),
        "llms": math.log1p(sum("llm" in line.cues for line in lines)) / 3,
    }


def _comparison(signals: Signals) -> Features:
    return {**_strength(signals, COMPARISON), "meta": signals.wording["meta-evaluation"]}


def _meta_evaluation(signals: Signals) -> Features:
    opening = signals.scan.opening
    agreeing = sum({"compare", "people"} <= line.cues for line in signals.scan.lines)
    return {
        "wording": logit(signals.wording["meta-evaluation"]),
        "agreeing": math.log1p(agreeing),
        "metric": math.log1p(sum("metric" in x.tokens or "metrics" in x.tokens for x in opening)),
        "title": float(any("assess" in x.cues or "metric" in x.cues for x in opening[:1])),
    }


def _survey(signals: Signals) -> Features:
    lines, opening = signals.scan.lines, signals.scan.opening
    return {
        "wording": logit(signals.wording["survey"]),
        "title": 2.0 * any(_SURVEY.search(line.text) for line in opening[:1]),
        "opening": 2.0 * any(_SURVEY.search(line.text) for line in opening),
        "citations": 5 * sum("citation" in line.cues for line in lines) / len(lines),
        "experiments": 5 * sum(line.role == "experiment" for line in lines) / len(lines),
    }


def _of_any_paper(signals: Signals) -> Features:
    """The features that all questions share.

    A paper on a rule-based generator names the field and no model, so both are features.
    """
    scan = signals.scan
    naming = sum(m.entry.name in _OF_THE_FIELD for _, m in scan.mentions("task"))
    return {
        "short": float(len(scan.lines) <= SHORT_PAPER),
        "names the field": math.log1p(naming) / 2,
        "no model": float(not scan.mentions("model")),
    }


_OF_SIGNALS: dict[str, Callable[[Signals], Features]] = {
    "is_nlg": _generation,
    "uses_metrics": _metrics,
    JUDGE: _judge,
    HUMAN: _human,
    COMPARISON: _comparison,
    "meta-evaluation": _meta_evaluation,
    "survey": _survey,
}
# The fields whose likeliest terms, and the topics whose likeliest sentences, speak for a yes.
_WITNESSES = {
    "is_nlg": (("metrics", "datasets", "models", "tasks"), ("generation",)),
    "uses_metrics": (("metrics", "datasets"), ("metrics",)),
    JUDGE: (("judge_models", "judge_criteria"), ("judges", "values")),
    HUMAN: (("human_criteria",), ("criteria", "values")),
    COMPARISON: (("judge_models",), ("values",)),
}
CLASSIFIED = tuple(_OF_SIGNALS)
# These have enough papers for boosted trees, whose answer is averaged with the regression's.
WITH_TREES = ("is_nlg", "uses_metrics", HUMAN)
POOLED = "pooled:"


def question_probability(analysis: Analysis, question: str) -> float:
    """The probability of a yes, given a yes to the questions that this one depends on."""
    features, weights = question_features(analysis, question), analysis.weights
    found = [weights.linear[f"question:{question}"].probability(features)]
    if question in WITH_TREES:
        found += weights.trees[f"question trees:{question}"].probabilities([features])
    return sum(found) / len(found)


def question_features(analysis: Analysis, question: str) -> Features:
    features = _OF_SIGNALS[question](analysis.signals)
    fields, topics = _WITNESSES.get(question, ((), ()))
    if question in _WITNESSES:
        features |= _of_any_paper(analysis.signals)
    for field in fields:
        likeliest = [probability for probability, _ in analysis.ranked(field)[:3]]
        features[f"best:{field}"] = 2 * max(likeliest, default=0.0)
        features[f"three:{field}"] = sum(likeliest)
        if field != "tasks":
            features[f"named:{field}"] = 2 * max(analysis.candidates.best(field), default=0.0)
    for topic in topics:
        scores = analysis.signals.topics[topic]
        features[f"best:{topic} sentence"] = logit(max(scores)) / 3
        features[f"all:{topic} sentences"] = math.log1p(sum(scores))
    if question in (JUDGE, HUMAN, COMPARISON):
        features["value"] = 2 * max((item.probability or 0 for item in analysis.values), default=0)
    return features
