"""Which of the Anthology's volumes a name, or a venue and a year, stands for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from backend.sources.anthology_ids import VolumeId, collection_of, venue_name
from backend.sources.anthology_xml import Volume
from backend.sources.listings import Listings, listing_url
from extraction.errors import UsageError

_FINDINGS = "findings"
# The volumes that the study counts.
_MAIN = ("main", "long", "1")
_MAX_COLLECTIONS = 500


@dataclass(frozen=True)
class Conferences:
    venues: tuple[str, ...]
    years: tuple[int | None, ...]
    short: bool = False
    findings: bool = False

    def volumes(self, listings: Listings, notes: list[str]) -> list[Volume]:
        """Raises UsageError if there are none. ``notes`` gets the years that a venue lacks."""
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
    """Volumes before 2020 have only numbers."""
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
