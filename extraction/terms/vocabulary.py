"""The vocabularies, and looking up a spelling in them."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import pycountry
from rapidfuzz import fuzz, process

from extraction.schema import Frozen

TOKEN = re.compile(r"[^\W\d_]+|\d+|[+@]")
_ASCII_TOKEN = re.compile(r"[a-z]+|[0-9]+|[+@]")  # The same for lower-case ASCII, and faster.
_MINOR_WORDS = frozenset(
    {"a", "an", "and", "as", "by", "for", "in", "of", "on", "or", "the", "to", "with"}
)
DIRECTORY = Path(__file__).parent / "vocabularies"
FUZZY_THRESHOLD = 90
_SHARED_OPENING = 3


def tokens_of(text: str) -> list[str]:
    """The text's tokens in lower case, one for each match of TOKEN.

    The dotted capital I is replaced first, since lower-casing would split it.
    """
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
    """A key that is equal for spellings that differ only in case, accents and separators."""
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


class Entry(Frozen, extra="forbid"):
    """One term of a vocabulary: its name, its other spellings and the rules for matching it."""

    name: str
    group: str
    also: tuple[str, ...] = ()
    exact: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    unless: re.Pattern[str] | None = None
    cased: bool = False
    ordinary: bool = False
    rated: bool = False
    broader: str | None = None
    output: str | None = None
    language: str = "English"
    versions: tuple[str, ...] = ()
    qcet: tuple[str, ...] = ()


@dataclass(frozen=True)
class Vocabulary:
    """The entries of one kind of term, with exact and fuzzy look-up by spelling."""

    entries: dict[str, Entry]
    names: dict[str, str]

    @cached_property
    def _rivals(self) -> dict[tuple[str, ...], list[str]]:
        groups: dict[tuple[str, ...], list[str]] = {}
        for name in sorted(self.names):
            groups.setdefault(_likeness(name), []).append(name)
        return groups

    def exact(self, spelling: str) -> str | None:
        return self.names.get(key(spelling))

    def fuzzy(self, spelling: str) -> str | None:
        """The entry that ``spelling`` is a near-duplicate of.

        A prefix (in-, dis-, self-) or a number changes the meaning at little cost in similarity,
        so the opening letters and all digits must agree.
        """
        wanted = key(spelling)
        rivals = self._rivals.get(_likeness(wanted), [])
        best = process.extractOne(wanted, rivals, scorer=fuzz.ratio, score_cutoff=FUZZY_THRESHOLD)
        if best is None or not _is_a_slip(spelling, wanted, best[0]):
            return None
        return self.names[best[0]]


def _likeness(spelling: str) -> tuple[str, ...]:
    """A blocking key for fuzzy matching: only spellings with the same one may merge."""
    return spelling[:_SHARED_OPENING], *(mark for mark in spelling if not mark.isalpha())


def _is_a_slip(spelling: str, wanted: str, found: str) -> bool:
    """Whether the spelling is just a plural or a misspelling of the match.

    HumanEval-X and Text-to-SPARQL are names of their own.
    """
    if wanted.startswith(found):
        return wanted == f"{found}s"
    acronyms = re.findall(r"\b[A-Z]{2,}\b", "" if spelling.isupper() else spelling)
    return all(acronym.lower() in found for acronym in acronyms)


@cache
def vocabulary(kind: str) -> Vocabulary:
    groups = tomllib.loads((DIRECTORY / f"{kind}.toml").read_text(encoding="utf-8"))
    entries = {
        name: Entry(name=name, group=group, **fields)
        for group, members in groups.items()
        for name, fields in members.items()
    }
    names = {
        key(spelling): entry.name
        for entry in entries.values()
        for spelling in (entry.name, *entry.also, *entry.exact)
    }
    if kind == "language":
        for name in _iso_languages():
            if key(name) not in names:
                entries[name] = Entry(name=name, group="iso", cased=True)
                names[key(name)] = name
    return Vocabulary(entries, names)


def is_known(kind: str, name: str) -> bool:
    return (DIRECTORY / f"{kind}.toml").exists() and name in vocabulary(kind).entries


def _iso_languages() -> list[str]:
    """The ISO 639-1 languages, without remarks such as "(macrolanguage)"."""
    return [
        lang.name.partition(" (")[0] for lang in pycountry.languages if hasattr(lang, "alpha_2")
    ]
