"""Converting a PDF to TEI on a GROBID server."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import httpx

from backend.sources.download import client, is_local
from extraction.errors import DocumentError, ReaderUnavailableError

# Sentences with their coordinates, from which quotes get their pages.
_OPTIONS = {
    "segmentSentences": "1",
    "teiCoordinates": ["s", "p", "head", "figure"],
    "consolidateHeader": "0",
}
_TIMEOUT = httpx.Timeout(80, connect=10)
_WAITS = (2, 5, 10, 10)


@dataclass(frozen=True)
class Grobid:
    url: str

    @classmethod
    def at(cls, address: str) -> Self:
        url = address.strip().rstrip("/").removesuffix("/api")
        return cls(url if "://" in url else f"http://{url}")

    def check(self) -> None:
        """Raises ReaderUnavailableError unless the server answers."""
        with suppress(httpx.HTTPError, httpx.InvalidURL):
            if client(is_local(self.url)).get(f"{self.url}/api/isalive").text.strip() == "true":
                return
        raise ReaderUnavailableError(
            f"no GROBID server answers at {self.url}. Start one, or leave out --grobid"
        )

    def convert(self, pdf: bytes) -> bytes:
        """Raises DocumentError if this PDF is at fault, else ReaderUnavailableError."""
        for wait in (*_WAITS, 0):
            try:
                response = client(is_local(self.url)).post(
                    f"{self.url}/api/processFulltextDocument",
                    files={"input": ("paper.pdf", pdf, "application/pdf")},
                    data=_OPTIONS,
                    timeout=_TIMEOUT,
                )
            except httpx.HTTPError as error:
                self.check()
                raise DocumentError(f"GROBID gave no answer: {error!r}") from error
            if response.status_code == httpx.codes.OK:
                return response.content
            if response.status_code == httpx.codes.NO_CONTENT:
                raise DocumentError("GROBID found no text in the PDF")
            if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                self.check()
                raise DocumentError(
                    f"GROBID answered {response.status_code}: {response.text[:200]}"
                )
            time.sleep(wait)
        raise ReaderUnavailableError(f"GROBID at {self.url} stays busy. Use fewer --workers")
