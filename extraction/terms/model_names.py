"""Model names in one form: family, version, size, variant."""

import re
from functools import cache

from extraction.terms.spelling import TOKEN, key
from extraction.terms.vocabulary import vocabulary

_SIZE = r"(?:\d+x)?\d+(?:\.\d+)?[bm]"
_SIZE_WORDS = ("small", "base", "medium", "large", "big", "xl", "xxl")
_VARIANTS = (
    *_SIZE_WORDS,
    *("turbo", "mini", "nano", "instruct", "chat", "pro", "flash", "ultra", "opus", "sonnet"),
    *("haiku", "preview", "vision", "vl", "coder", "math", "distill", "max", "plus", "nemo"),
)
_PART = re.compile(
    rf"{_SIZE}(?![a-z])|[vr]\d+(?:\.\d+)?|\d+(?:\.\d+)*(?:[ov](?![a-z]))?|[^\W\d_]+|\+"
)
_VERSION = re.compile(r"[vr]?\d(?:\.\d+)?[ov]?|00\d|\d\d")
_LOWER_CASE = re.compile(r"\do|v\d+\.\d+|turbo|mini|nano|preview|" + "|".join(_SIZE_WORDS[:5]))
_UPPER_CASE = re.compile(rf"{_SIZE}|[vr]\d+(\.\d+)?|\dv|x+l|vl|it|hf")
# The letter o of GPT-4o is often read as a zero.
_MISREAD = re.compile(r"(?i)\b(gpt[- ]?4)0\b")
_ALIAS_IN_BRACKETS = re.compile(r"(?i)^chatgpt[- \w]*\((gpt[^()]+)\)$")


def normalise_model(spelling: str) -> str:
    name = _MISREAD.sub(r"\1o", _ALIAS_IN_BRACKETS.sub(r"\1", spelling))
    name = re.sub(r"(?i)^(?:[\w.-]+/|openai[ -])(?=.)", lambda m: _publisher(m[0]), name)
    family, rest = _split_family(name)
    if family is None or re.search(r"[(+/,&]", rest):
        return spelling
    parts = _PART.findall(re.sub(r"(?<![a-z])([vr])-(?=\d)|(?<=\dx)-", r"\1", rest.lower()))
    if family == "Claude" and len(parts) > 1 and all(re.fullmatch(r"\d", p) for p in parts[:2]):
        parts[:2] = [".".join(parts[:2])]
    versions = vocabulary("model").entries[family].versions
    version = [p for p in parts[:2] if p in versions][:1] or [
        p for p in parts[:1] if _VERSION.fullmatch(p)
    ]
    size = [p for p in parts if re.fullmatch(_SIZE, p)]
    if "distill" in parts:
        size = []
    for part in version + size:
        parts.remove(part)
    if family == "ChatGPT" and version:
        family = "GPT"
    return "-".join([family, *map(_styled, version + size + parts)])


def _publisher(prefix: str) -> str:
    """Drop "google/" but not the first half of "BART/T5"."""
    return (
        prefix if _split_family(prefix)[0] and not re.match(r"(?i)meta|qwen|deep", prefix) else ""
    )


def _split_family(name: str) -> tuple[str | None, str]:
    names = vocabulary("model").names
    found: tuple[str | None, str] = (None, name)
    for token in list(TOKEN.finditer(name))[:4]:
        if family := names.get(key(name[: token.end()])):
            found = (family, name[token.end() :])
    return found


def _styled(part: str) -> str:
    if _LOWER_CASE.fullmatch(part):
        return part
    return (
        part.upper().replace("X", "x", part[0].isdigit())
        if _UPPER_CASE.fullmatch(part)
        else part.capitalize()
    )


@cache
def name_tail(family: str) -> re.Pattern[str]:
    """Matches what may follow a family's name in running text as part of the model's name."""
    versions = sorted(vocabulary("model").entries[family].versions, key=len, reverse=True)
    version = "|".join(map(re.escape, versions)) or "(?!)"
    return re.compile(
        rf"(?:(?: ?[-_] ?| )?(?:{version})(?!\.?\d|[a-z]))?"
        rf"(?:(?: ?[-_] ?| )?(?:{_SIZE}|{'|'.join(_VARIANTS)})(?![a-z\d])"
        r"|-(?:v\d\.\d|[01]\d[0-3]\d|20\d\d-\d\d-\d\d)(?!\d))*",
        re.IGNORECASE,
    )
