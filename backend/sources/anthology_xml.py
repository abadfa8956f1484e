"""The ACL Anthology's metadata files, one for each collection of volumes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from backend.sources.anthology_ids import id_of, published, venue_name
from extraction.documents.decoding import decode
from extraction.documents.limits import check_size
from extraction.documents.safe_xml import parse_xml, text_of
from extraction.errors import DocumentError, UsageError

_ROOT = re.compile(r"<collection\s[^>]*\bid\s*=")


class Listed(NamedTuple):
    anthology_id: str
    title: str
    venue: str
    year: int
    authors: str


def is_anthology_xml(path: Path) -> bool:
    if path.suffix.lower() != ".xml":
        return False
    try:
        with path.open("rb") as file:
            return bool(_ROOT.search(decode(file.read(2048))))
    except (OSError, DocumentError):
        return False


def listed_papers(path: Path) -> Iterator[Listed]:
    """Every paper but front matter and removed ones. Raises UsageError for a broken file."""
    try:
        check_size(path.stat().st_size)
        root = parse_xml(path.read_bytes())
    except DocumentError as error:
        raise UsageError(f"{path}: {error}") from error
    if root.tag != "collection":
        raise UsageError(f"{path} is not ACL Anthology metadata: its root element is <{root.tag}>")
    for volume in root.findall("volume"):
        venues = [text_of(venue) for venue in volume.findall("meta/venue")]
        venue = next((name for name in venues if name != "ws"), None)
        year = text_of(volume.find("meta/year"))
        for paper in volume.findall("paper"):
            name = id_of(_full_id(root.get("id", ""), volume.get("id", ""), paper.get("id", "")))
            if name and paper.find("removed") is None:
                implied = published(name)
                yield Listed(
                    name,
                    text_of(paper.find("title")),
                    venue_name(venue) if venue else implied.venue,
                    int(year) if re.fullmatch(r"[12]\d{3}", year) else implied.year,
                    " and ".join(map(_author, paper.findall("author"))),
                )


def _author(element: Element) -> str:
    return ", ".join(filter(None, (text_of(element.find(part)) for part in ("last", "first"))))


def _full_id(collection: str, volume: str, paper: str) -> str:
    if collection[:1].isdigit():
        return f"{collection}-{volume}.{paper}"
    # An old id has four digits, of which workshops' volumes take two.
    wide = collection.startswith("W") or len(volume) > 1
    return (
        f"{collection}-{volume.zfill(2)}{paper.zfill(2)}"
        if wide
        else f"{collection}-{volume}{paper.zfill(3)}"
    )
