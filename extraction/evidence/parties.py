"""Whose agreement a number measures: people's with each other, or a judge's with theirs."""

import re

AMONG_PEOPLE = re.compile(
    r"(?i)int(?:er|ra)[- ]*(?:annot|rater|coder|judge|evaluator|human|group|worker)|\bIAA\b"
    r"|(?:among|between|across) (?:the |our |all |both )?(?:\w+ ){0,2}"
    r"(?:annotators|raters|humans|evaluators|judges|workers|experts|participants)\b(?! and)"
    r"|human[- ]+human|annotator agreement"
)
_CLAUSE_BREAK = re.compile(r"[;,] (?:while|whereas|but|and the|compar|which|close)|; ")
_MACHINE = re.compile(r"(?i)LLM|GPT|model|claude|gemini|llama|automat")
_HUMAN_ROW = re.compile(r"(?i)(?:humans?|annotators?|experts?) ?(?:\||[-\d.]+ )")


def is_among_people(sentence: str, end: int) -> bool:
    """Whether the number that ends at ``end`` is about agreement among people."""
    clause = _CLAUSE_BREAK.split(sentence[:end])[-1]
    following = sentence[end : end + 45].split(",")[0].split(" and ")[0]
    among = AMONG_PEOPLE.search(clause) or AMONG_PEOPLE.search(following)
    after_cue = clause[among.start() :] if among and among.string is clause else ""
    return bool((among and not _MACHINE.search(after_cue)) or _HUMAN_ROW.match(sentence))
