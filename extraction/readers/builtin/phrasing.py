"""Turns of phrase in a sentence, whoever and whatever it names."""

import re
import tomllib
from functools import cache
from pathlib import Path

from extraction.evidence.scan import Line
from extraction.terms.spelling import tokens_of

_MASKED = ("model", "dataset", "language")


def masked_words(line: Line) -> list[str]:
    """The sentence's words, with names and numbers replaced by their kind."""
    parts, end = [], 0
    for mention in line.mentions:
        if mention.kind in _MASKED and mention.start >= end:
            mask = "llm" if mention.entry.group == "llm" else mention.kind
            parts += [line.text[end : mention.start], f" {mask} "]
            end = mention.end
    tokens = tokens_of("".join([*parts, line.text[end:]])) if parts else line.tokens
    return ["0" if token.isdigit() else token for token in tokens]


def phrases(words: list[str]) -> list[str]:
    """The names of the patterns in phrasing.toml that match."""
    text = f"  {' '.join(words)} "
    return [name for name, pattern in _patterns().items() if pattern.search(text)]


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    content = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parts = {name: f"(?:{part})" for name, part in content["parts"].items()}
    patterns = {}
    for name, pattern in content["patterns"].items():
        expanded = re.sub(r"~(\d+) ", r"(?:\\S+ ){0,\1}", pattern.format(**parts))
        # Starting with a space lets the search skip from word to word. Two start the sentence.
        patterns[name] = re.compile(f" (?:{expanded.replace('^', ' ')}) ")
    return patterns
