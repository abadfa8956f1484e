"""The Anthology's lists of volumes, and which volumes a name or a venue and year stands for."""

import logging
import os
import re
import time
from collections.abc import Iterator, Mapping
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
            by_year = {year: list(self._of(slug, year, listings)) for year in years}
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

    def _of(self, slug: str, year: int, listings: Listings) -> Iterator[Volume]:
        for volume in listings.volumes(collection_of(slug, year)):
            if volume.collection.startswith("W"):  # All of an early year's small events.
                is_wanted = slug in volume.venues[:1]
            else:
                is_main = volume.name in _MAIN or volume.is_journal or slug == _FINDINGS
                is_wanted = is_main or (self.short and _is_short(volume))
            if is_wanted:
                yield volume
        if self.findings:
            yield from (v for v in listings.volumes(f"{year}.{_FINDINGS}") if v.name == slug)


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
