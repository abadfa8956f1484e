"""The scope of the published study (Yang et al. 2026, section 3.3 and Appendix B.4)."""

from dataclasses import replace

from backend.store.papers import Papers
from extraction.terms import identity

TOP_TASKS = 30
EXCLUDED_TASKS = (
    "Automatic Speech Recognition",
    "Code Generation",
    "Instruction Following",
    "Language Modeling",
    "Math Problem Solving",
    "Math Reasoning",
    "Mathematical Reasoning",
    "Multiple Choice Question Answering",
    "Named Entity Recognition",
    "Natural Language Inference",
    "Semantic Parsing",
    "Sentiment Analysis",
    "Text Classification",
    "Text-to-Speech Generation",
    "Text-to-SQL Generation",
)


def in_study_scope(papers: Papers) -> Papers:
    """The generation papers that have one of the commonest tasks that are not excluded."""
    papers = papers.naming("is_nlg")
    excluded = {identity("task", task) for task in EXCLUDED_TASKS}
    allowed = (task for task in papers.commonest("tasks") if identity("task", task) not in excluded)
    top = frozenset(task for task, _ in zip(allowed, range(TOP_TASKS), strict=False))
    return replace(papers.having("tasks", *top), tasks=top)
