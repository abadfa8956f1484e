"""The Anthology's lists of volumes, and which volumes a name or a venue and year stands for."""

import logging
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from backend.sources.anthology import Volume, VolumeId, collection_of, parse_volumes, venue_name
from backend.sources.http import ANTHOLOGY_VARIABLE, Downloader, NotFoundError, anthology_url
from backend.store.manifest import replacing
from extraction.errors import AtlasError, DocumentError, UsageError

XML_VARIABLE = "EVALATLAS_ANTHOLOGY_XML_URL"
_REPOSITORY = "https://raw.githubusercontent.com/acl-org/acl-anthology/master"
_FOLDER = "listings"
_FRESH_FOR = 24 * 3600
_LOG = logging.getLogger(__name__)

_FINDINGS = "findings"
# The volumes that the study counts.
_MAIN = ("main", "long", "1")
_MAX_COLLECTIONS = 500
# In a year when a venue was held jointly, its papers may be in one of these venues' collections.
_HELD_WITH = {
    "aacl": ("ijcnlp",),
    "coling": ("lrec", "acl"),
    "ijcnlp": ("aacl", "acl", "emnlp"),
    "lrec": ("coling",),
}


def listing_url(collection: str) -> str:
    """The URL of a collection's XML file.

    If a mirror of the papers is set, the file comes from that mirror too.
    """
    site = anthology_url() if os.environ.get(ANTHOLOGY_VARIABLE) else _REPOSITORY
    return f"{(os.environ.get(XML_VARIABLE) or f'{site}/data/xml').rstrip('/')}/{collection}.xml"


@dataclass
class Listings:
    """The Anthology's volume lists, downloaded on demand and cached in the store.

    ``given`` has the user's own files, by collection. Only ``save`` writes.
    """

    store: Path
    given: Mapping[str, list[Volume]]
    downloader: Downloader
    refresh: bool = False
    _loaded: dict[str, list[Volume]] = field(default_factory=dict)
    _downloaded: dict[Path, bytes] = field(default_factory=dict)

    def volumes(self, collection: str) -> list[Volume]:
        """A collection's volumes, or none if the Anthology has no such collection.

        Raises AtlasError if the list cannot be obtained.
        """
        if collection not in self._loaded:
            self._loaded[collection] = self.given.get(collection) or self._load(collection)
        return self._loaded[collection]

    def save(self) -> None:
        with suppress(OSError):  # The next run downloads what could not be kept.
            for path, content in self._downloaded.items():
                path.parent.mkdir(exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes(content)

    def _load(self, collection: str) -> list[Volume]:
        path, cached = self.store / _FOLDER / f"{collection}.xml", None
        with suppress(OSError, DocumentError):
            cached = parse_volumes(path.read_bytes())
            if not self.refresh and time.time() - path.stat().st_mtime < _FRESH_FOR:
                return cached
        try:
            content = self.downloader.get(listing_url(collection))
            volumes = parse_volumes(content)
        except AtlasError as error:
            if cached is not None:
                _LOG.warning("Using the stored list of %s, because %s.", collection, error)
                return cached
            if isinstance(error, NotFoundError):
                return []
            raise AtlasError(
                f"cannot get the list of {collection} ({error}). Try again, or name the"
                " Anthology's XML files with --metadata"
            ) from error
        self._downloaded[path] = content
        return volumes


@dataclass(frozen=True)
class Conferences:
    """A request for the main volumes of some venues and years."""

    venues: tuple[str, ...]
    years: tuple[int | None, ...]
    short: bool = False
    findings: bool = False

    def volumes(self, listings: Listings, notes: list[str]) -> list[Volume]:
        """The volumes of these venues and years.

        Raises UsageError if there are none. ``notes`` gets the years that a venue lacks.
        """
        slugs = list(dict.fromkeys(venue.lower() for venue in self.venues))
        years = sorted({year for year in self.years if year})
        if not slugs or not years:
            raise UsageError(
                "the source anthology needs --venue and --year, as in --venue INLG --year 2020-2025"
            )
        if wrong := [slug for slug in slugs if not re.fullmatch(r"[a-z\d]+", slug, re.ASCII)]:
            raise UsageError(f"{wrong[0]!r} is not an Anthology venue, such as ACL, INLG or TACL")
        if len(slugs) * len(years) > _MAX_COLLECTIONS:
            raise UsageError(f"name at most {_MAX_COLLECTIONS} pairs of a venue and a year at once")
        found = []
        for slug in slugs:
            by_year = {year: self._of(slug, year, listings, notes) for year in years}
            found += [volume for volumes in by_year.values() for volume in volumes]
            if missing := [str(year) for year, volumes in by_year.items() if not volumes]:
                notes.append(
                    f"The Anthology lists no main volume of {venue_name(slug)} for"
                    f" {', '.join(missing)}."
                )
        if not found:
            raise UsageError(
                "the Anthology lists no main volume for these venues and years; looked for"
                f" {listing_url(collection_of(slugs[0], years[0]))} first"
            )
        return found

    def _of(self, slug: str, year: int, listings: Listings, notes: list[str]) -> list[Volume]:
        """One venue's volumes of one year. ``notes`` gets those that are left out."""
        host, own = slug, _own_volumes(slug, listings.volumes(collection_of(slug, year)))
        for partner in () if own else _HELD_WITH.get(slug, ()):
            shared = listings.volumes(collection_of(partner, year))
            if own := [_under(slug, volume) for volume in shared if slug in volume.venues]:
                host = partner
                notes.append(f"{venue_name(slug)} {year} is listed under {own[0].collection}.")
                break
        wanted = [volume for volume in own if self._wants(slug, volume)]
        if left_out := [f"{v.collection}-{v.name}" for v in own if v not in wanted]:
            notes.append(f"Left out of {venue_name(slug)} {year}: {', '.join(left_out)}.")
        if slug == "inlg" and not self.short and any(map(_is_short, wanted)):
            notes.append(
                f"{year}.inlg-short is included, as INLG's short papers are in other years."
            )
        if self.findings:
            wanted += [v for v in listings.volumes(f"{year}.{_FINDINGS}") if v.name in (slug, host)]
        return wanted

    def _wants(self, slug: str, volume: Volume) -> bool:
        if volume.collection.startswith(("S", "W")) or volume.is_journal or slug == _FINDINGS:
            return True
        return volume.name in _MAIN or (_is_short(volume) and (self.short or slug == "inlg"))


def _own_volumes(slug: str, volumes: list[Volume]) -> list[Volume]:
    """The venue's volumes of a collection. Before 2020, W has every small event, and S has *SEM."""
    return [
        volume
        for volume in volumes
        if not (volume.collection.startswith("W") and slug not in volume.venues[:1])
        and not (volume.collection.startswith("S") and _is_starsem(volume))
    ]


def _is_starsem(volume: Volume) -> bool:
    if "semeval" in volume.title.lower() or "semantic evaluation" in volume.title.lower():
        return False
    return "starsem" in volume.venues or "lexical and computational" in volume.title.lower()


def _under(slug: str, volume: Volume) -> Volume:
    """A joint conference's volume, with its papers under the venue that was asked for."""
    return volume._replace(
        papers=[paper._replace(venue=venue_name(slug)) for paper in volume.papers]
    )


def _is_short(volume: Volume) -> bool:
    """Whether it is a volume of short papers.

    Volumes before 2020 are named by number, so their title decides.
    """
    return volume.name == "short" or (
        volume.name.isdecimal() and "short papers" in volume.title.lower()
    )


def named_volume(wanted: VolumeId, listings: Listings) -> Volume:
    volumes = listings.volumes(wanted.collection)
    if not volumes:
        raise UsageError(
            f"the Anthology has no volume {wanted}; looked for {listing_url(wanted.collection)}"
        )
    for volume in volumes:
        if volume.name.lstrip("0") == wanted.name.lstrip("0"):
            return volume
    names = ", ".join(f"{volume.collection}-{volume.name}" for volume in volumes)
    raise UsageError(f"the Anthology has no volume {wanted}; it has {names}")
