"""Signatures: everything that decides a reading, and so the key that a run resumes by."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_EXTRACTION = Path(__file__).parent.parent


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(paths: Iterable[Path]) -> str:
    return digest(*(path.read_text(encoding="utf-8") for path in sorted(paths)))


@cache
def vocabulary_digest() -> str:
    """Covers the vocabularies and the cue words."""
    return digest_files([*_EXTRACTION.glob("terms/*/*.toml"), *_EXTRACTION.glob("evidence/*.toml")])
