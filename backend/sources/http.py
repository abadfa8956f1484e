"""HTTP clients: a polite downloader, and GROBID's conversion of PDFs."""

import os
import time
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import Self
from urllib.parse import urlsplit

import httpx

from backend.sources.anthology import PUBLIC_URL
from extraction.documents.limits import check_size
from extraction.documents.pdf import is_pdf
from extraction.errors import AtlasError, DocumentError, ReaderUnavailableError

ANTHOLOGY_VARIABLE = "EVALATLAS_ANTHOLOGY_URL"
_HEADERS = {"User-Agent": "evalatlas (research on NLG evaluation)"}
_INTERVAL = 1.0
_ATTEMPTS = 3
# Seconds before the second attempt at a busy server that names no time. It doubles from there.
_BACK_OFF = 2.0
_LONGEST_WAIT = 600
# So many downloads in a row that the server did not serve mean that it serves none.
_GIVE_UP_AFTER = 5
_TIMEOUT = httpx.Timeout(60, connect=10)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")

# Sentences with their coordinates, from which quotes get their pages.
_GROBID_OPTIONS = {
    "segmentSentences": "1",
    "teiCoordinates": ["s", "p", "head", "figure"],
    "consolidateHeader": "0",
}
_GROBID_TIMEOUT = httpx.Timeout(80, connect=10)
_WAITS = (2, 5, 10, 10)


class NotFoundError(DocumentError):
    """The server says that it has no such file."""


class DownloadsStoppedError(AtlasError):
    """The server is down or wants no more requests, so none is sent."""


class _WrongContentError(Exception):
    pass


class _NoPdfError(Exception):
    pass


def anthology_url() -> str:
    return (os.environ.get(ANTHOLOGY_VARIABLE) or PUBLIC_URL).rstrip("/")


def is_local(url: str) -> bool:
    try:
        return urlsplit(url).hostname in _LOOPBACK
    except ValueError:
        return False


@cache
def client(local: bool) -> httpx.Client:
    """Shared, so that connections are kept. No proxy is asked for this machine."""
    return httpx.Client(
        headers=_HEADERS, timeout=_TIMEOUT, follow_redirects=True, trust_env=not local
    )


def checksum(content: bytes) -> str:
    """The Anthology's: a CRC-32."""
    return f"{zlib.crc32(content):08x}"


def _check_paper(checksums: Collection[str], content: bytes) -> None:
    if not is_pdf(content):
        raise _NoPdfError("the server sent something other than a PDF")
    if checksums and checksum(content) not in checksums:
        raise _WrongContentError(
            f"its checksum is {checksum(content)}, and the Anthology lists {' or '.join(checksums)}"
        )


class Downloader:
    """For one thread."""

    def __init__(self) -> None:
        self._not_before = 0.0
        self._unserved = 0
        self._stopped: str | None = None

    def paper(self, name: str, checksums: Collection[str] = ()) -> bytes:
        """Raises DocumentError with the reason, also unless it has one of the ``checksums``."""
        return self.get(f"{anthology_url()}/{name}.pdf", partial(_check_paper, checksums))

    def get(self, url: str, check: Callable[[bytes], None] = lambda _: None) -> bytes:
        """Raises DocumentError with the reason, or DownloadsStoppedError."""
        reason, was_served = "", False
        for attempt in range(_ATTEMPTS):
            self._wait_for_turn(url)
            try:
                with client(is_local(url)).stream("GET", url) as response:
                    was_served = not _is_busy(response)
                    if response.is_success:
                        check(content := _body(response))
                        self._unserved = 0
                        return content
                reason = f"the server answered {response.status_code} {response.reason_phrase}"
                if response.status_code in (httpx.codes.NOT_FOUND, httpx.codes.GONE):
                    self._unserved = 0
                    raise NotFoundError(f"could not download {url}: {reason}")
                if was_served:
                    was_served = response.status_code != httpx.codes.FORBIDDEN
                    break
                self._hold_off(url, _retry_after(response, _BACK_OFF * 2**attempt))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                reason, was_served = "the server cannot be reached; check your connection", False
                break
            except _NoPdfError as error:  # Such as a page that asks whether we are a robot.
                reason, was_served = str(error), False
            except (httpx.HTTPError, httpx.InvalidURL, _WrongContentError) as error:
                reason = str(error) or type(error).__name__
        self._unserved = 0 if was_served else self._unserved + 1
        if self._unserved >= _GIVE_UP_AFTER:
            self._stopped = f"{self._unserved} downloads in a row failed, last {url}: {reason}"
        raise DocumentError(f"could not download {url}: {reason}")

    def _wait_for_turn(self, url: str) -> None:
        if self._stopped:
            raise DownloadsStoppedError(self._stopped)
        time.sleep(max(0.0, self._not_before - time.monotonic()))
        self._not_before = time.monotonic() + (0 if is_local(url) else _INTERVAL)

    def _hold_off(self, url: str, seconds: float) -> None:
        if seconds > _LONGEST_WAIT:
            self._stopped = (
                f"the server of {url} asks us to come back in {seconds / 60:,.0f} minutes"
            )
            raise DownloadsStoppedError(self._stopped)
        self._not_before = max(self._not_before, time.monotonic() + seconds)


def _is_busy(response: httpx.Response) -> bool:
    return response.status_code == httpx.codes.TOO_MANY_REQUESTS or response.is_server_error


def _retry_after(response: httpx.Response, default: float) -> float:
    """The header gives seconds or a date."""
    written = response.headers.get("Retry-After", "")
    try:
        if written.isdecimal():
            return float(written)
        return parsedate_to_datetime(written).timestamp() - time.time()
    except ValueError:
        return default


def _body(response: httpx.Response) -> bytes:
    stated = response.headers.get("Content-Length", "")
    check_size(int(stated) if stated.isdecimal() else 0)
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        check_size(len(content))
    return bytes(content)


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
                    data=_GROBID_OPTIONS,
                    timeout=_GROBID_TIMEOUT,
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
