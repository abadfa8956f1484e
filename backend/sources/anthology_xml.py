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
    """A paper. It has no ``checksums`` if the Anthology does not hold its PDF."""

    anthology_id: str
    title: str
    venue: str
    year: int
    authors: str
    file: str
    checksums: tuple[str, ...]
    is_retracted: bool


class Volume(NamedTuple):
    """``2024.inlg-main`` has the collection ``2024.inlg`` and the name ``main``."""

    collection: str
    name: str
    title: str
    venues: tuple[str, ...]
    is_journal: bool
    papers: list[Listed]


def is_anthology_xml(path: Path) -> bool:
    if path.suffix.lower() != ".xml":
        return False
    try:
        with path.open("rb") as file:
            return bool(_ROOT.search(decode(file.read(2048))))
    except (OSError, DocumentError):
        return False


def read_volumes(path: Path) -> list[Volume]:
    """Raises UsageError for a broken file."""
    try:
        check_size(path.stat().st_size)
        return parse_volumes(path.read_bytes())
    except DocumentError as error:
        raise UsageError(f"{path}: {error}") from error


def parse_volumes(content: bytes) -> list[Volume]:
    """With every paper but front matter and removed ones. Raises DocumentError."""
    root = parse_xml(content)
    if root.tag != "collection":
        raise DocumentError(f"it is not ACL Anthology metadata: its root element is <{root.tag}>")
    collection, volumes = root.get("id", ""), []
    for volume in root.findall("volume"):
        venues = tuple(name for name in map(text_of, volume.findall("meta/venue")) if name != "ws")
        volumes.append(
            Volume(
                collection,
                volume.get("id", ""),
                text_of(volume.find("meta/booktitle")),
                venues,
                volume.get("type") == "journal",
                list(_papers(collection, volume, venues)),
            )
        )
    return volumes


def _papers(collection: str, volume: Element, venues: tuple[str, ...]) -> Iterator[Listed]:
    year = text_of(volume.find("meta/year"))
    for paper in volume.findall("paper"):
        name = id_of(_full_id(collection, volume.get("id", ""), paper.get("id", "")))
        if name and paper.get("id", "").strip("0") and paper.find("removed") is None:
            implied = published(name)
            yield Listed(
                name,
                text_of(paper.find("title")),
                venue_name(venues[0]) if venues else implied.venue,
                int(year) if re.fullmatch(r"[12]\d{3}", year) else implied.year,
                " and ".join(map(_author, paper.findall("author"))),
                _file(paper) or name,
                _checksums(paper),
                paper.find("retracted") is not None,
            )


def _file(paper: Element) -> str | None:
    """The older form names the PDF, and a few are not named by their id."""
    name = text_of(paper.find("url[@hash]")).removesuffix(".pdf")
    return name if re.fullmatch(r"\w[\w.-]*", name) else None


def _checksums(paper: Element) -> tuple[str, ...]:
    """The older form has <url hash>, the newer <pdf hash>. Either may lag behind a revision."""
    files = paper.findall("pdf[@hash]") or paper.findall("url[@hash]")
    revised = paper.findall("revision[@hash]")[-1:] if files else []
    return tuple(dict.fromkeys(e.get("hash", "").lower().zfill(8) for e in (*files, *revised)))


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
