"""ACL Anthology ids, and what they say of venue and year."""

import re
from typing import NamedTuple
from urllib.parse import unquote

PUBLIC_URL = "https://aclanthology.org"
_ID = r"(?P<new>(?:19|20)\d\d\.[a-z\d]+-[a-z\d]+\.\d{1,5})|(?P<old>[A-Z]\d\d-\d{4})"
_IN_NAME = re.compile(rf"(?<![A-Za-z\d])(?:{_ID})(?:v\d+)?(?![A-Za-z\d])", re.IGNORECASE)
_ALONE = re.compile(
    rf"(?:(?:https?://)?\S+/(?:v1/)?)?(?:{_ID})(?:v\d+)?(?:\.pdf|/)?(?:[?#]\S*)?", re.IGNORECASE
)
_VOLUME = re.compile(
    r"(?:(?:https?://)?\S+/)?((?:19|20)\d\d\.[a-z\d]+(?=-[a-z\d]+/?$)|[A-Z]\d\d(?=-\d\d?/?$))"
    r"-([a-z\d]+)/?",
    re.IGNORECASE | re.ASCII,
)
_FIRST_OLD_YEAR, _FIRST_NEW_YEAR = 1950, 2020
_OLD_VENUES = {
    "A": "ANLP", "C": "COLING", "D": "EMNLP", "E": "EACL", "H": "HLT", "I": "IJCNLP", "J": "CL",
    "K": "CoNLL", "L": "LREC", "M": "MUC", "N": "NAACL", "O": "ROCLING", "P": "ACL", "Q": "TACL",
    "R": "RANLP", "S": "SemEval", "T": "TINLAP", "U": "ALTA", "W": "Workshop", "X": "TIPSTER",
    "Y": "PACLIC", "F": "JEP/TALN/RECITAL",
}  # fmt: skip
_MIXED_CASE = {name.lower(): name for name in ("Findings", "SemEval", "CoNLL", "Workshop")}
_MIXED_CASE["ws"] = "Workshop"


class Published(NamedTuple):
    venue: str
    year: int


class VolumeId(NamedTuple):
    collection: str
    name: str

    def __str__(self) -> str:
        return f"{self.collection}-{self.name}"


def volume_of(reference: str) -> VolumeId | None:
    """The volume that ``reference`` is, or is a URL of: 2024.inlg-main or P19-1."""
    match = _VOLUME.fullmatch(re.split("[?#]", reference.strip())[0])
    if match is None:
        return None
    return VolumeId(
        match[1].lower() if match[1][0].isdigit() else match[1].upper(), match[2].lower()
    )


def collection_of(slug: str, year: int) -> str:
    """Before 2020 a venue had a letter, or shared W with the other small ones."""
    if year >= _FIRST_NEW_YEAR:
        return f"{year}.{slug}"
    letter = next((letter for letter, name in _OLD_VENUES.items() if name.lower() == slug), "W")
    return f"{letter}{year % 100:02}" if year >= _FIRST_OLD_YEAR else f"{year}.{slug}"


def id_in_name(name: str) -> str | None:
    """The id in a file name such as "2023.acl-long.1 (copy).pdf"."""
    return _canonical(_IN_NAME.search(name))


def id_of(reference: str) -> str | None:
    """The id that ``reference`` is, or is a URL or DOI of."""
    return _canonical(_ALONE.fullmatch(unquote(reference.strip())))


def _canonical(match: re.Match[str] | None) -> str | None:
    if match is None:
        return None
    if match["new"]:
        return match["new"].lower()
    return match["old"].upper() if match["old"][0].upper() in _OLD_VENUES else None


def published(anthology_id: str) -> Published:
    if anthology_id[0].isdigit():
        year, volume, _ = anthology_id.split(".")
        return Published(venue_name(volume.partition("-")[0]), int(year))
    short = int(anthology_id[1:3])
    return Published(_OLD_VENUES[anthology_id[0]], short + (1900 if short >= 50 else 2000))


def venue_name(slug: str) -> str:
    return _MIXED_CASE.get(slug.lower(), slug.upper())


def page_url(anthology_id: str) -> str:
    return f"{PUBLIC_URL}/{anthology_id}/"
