"""Whose agreement a number measures: people's with each other, or a judge's with theirs."""

import re

_PEOPLE = "annotators|raters|humans|evaluators|judges|workers|experts|participants"
_MACHINE = r"LLMs?|GPT|claude|gemini|llama|qwen|prometheus|automat\w+|judge\b|model\b|AI\b"
AMONG_PEOPLE = re.compile(
    r"(?i)int(?:er|ra)[- ]*(?:annot|rater|coder|judge|evaluator|human|group|worker)|\bIAA\b"
    r"|(?:among|between|across) (?:the |our |all |both )?(?:(?!and )\w+ ){0,2}"
    rf"(?:{_PEOPLE})\b(?! and)|human[- ]+human|annotator agreement"
)
# As in "inter-rater agreement between GPT-4 and the annotators".
_WITH_MACHINE = re.compile(
    rf"(?i)\b(?:between|with|and|of|for) (?:the |our |an? )?(?:{_MACHINE})(?! (?:out|gen|resp))"
)
_CLAUSE_BREAK = re.compile(r"[;,] (?:while|whereas|but|and the|compar|which|close)|; ")
_HUMAN_ROW = re.compile(r"(?i)(?:humans?|annotators?|experts?) ?(?:\||[-\d.]+ )")


def is_among_people(sentence: str, end: int) -> bool:
    """Whether the number that ends at ``end`` is about agreement among people."""
    clause = _CLAUSE_BREAK.split(sentence[:end])[-1]
    if among := AMONG_PEOPLE.search(clause):
        return not _WITH_MACHINE.search(clause, among.start())
    following = sentence[end : end + 45].split(",")[0].split(" and ")[0]
    return bool(AMONG_PEOPLE.search(following) or _HUMAN_ROW.match(sentence))
