"""Reducing a spelling to what matters in it."""

import re
import unicodedata
from functools import lru_cache

TOKEN = re.compile(r"[^\W\d_]+|\d+|[+@]")
_ASCII_TOKEN = re.compile(r"[a-z]+|[0-9]+|[+@]")  # The same for lower-case ASCII, and faster.
_MINOR_WORDS = frozenset(
    {"a", "an", "and", "as", "by", "for", "in", "of", "on", "or", "the", "to", "with"}
)


def tokens_of(text: str) -> list[str]:
    """In lower case, and one for each match of TOKEN in the text. Lower-casing would split İ."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    return TOKEN.findall(text.replace("İ", "i").lower())


def words(spelling: str) -> list[str]:
    """Lower-case words and numbers, without accents, punctuation or separators."""
    if spelling.isascii():
        return _ASCII_TOKEN.findall(spelling.lower())
    decomposed = unicodedata.normalize("NFKD", spelling)
    return TOKEN.findall("".join(c for c in decomposed if not unicodedata.combining(c)).casefold())


@lru_cache(maxsize=20_000)
def key(spelling: str) -> str:
    """Equal for spellings that differ only in case, accents and separators."""
    return "".join(words(spelling))


@lru_cache(maxsize=100_000)
def plain_key(name: str) -> str:
    """Like ``key``, but numbers keep their boundaries: Llama-3-3B is not Llama-33B, nor 1.5 15."""
    return key(re.sub(r"(?<=\d)[\W_]+(?=\d)", "dot", name)) or name


def title_case(spelling: str) -> str:
    """Capitalise each word, keeping acronyms, with separators turned into spaces."""
    parts = re.sub(r"(?<=\w)[-_/](?=\w)|\s+", " ", spelling.replace("&", " and ")).split()
    shouting = spelling.isupper() and len(spelling) > 5
    return " ".join(_capitalise(part, index > 0, shouting) for index, part in enumerate(parts))


def _capitalise(word: str, inner: bool, shouting: bool) -> str:
    if inner and word.lower() in _MINOR_WORDS:
        return word.lower()
    if word.isascii() and (word.islower() or shouting):
        return word.capitalize()
    return word
