"""Polite downloads: one request a second, a User-Agent, and Retry-After honoured."""

import os
import time
from urllib.parse import urlsplit

import httpx

from backend.sources.anthology_ids import PUBLIC_URL
from extraction.documents.limits import check_size
from extraction.documents.pdf import is_pdf
from extraction.errors import DocumentError

ANTHOLOGY_VARIABLE = "EVALATLAS_ANTHOLOGY_URL"
_HEADERS = {"User-Agent": "evalatlas (research on NLG evaluation)"}
_INTERVAL = 1.0
_ATTEMPTS = 3
_LONGEST_WAIT = 120
_TIMEOUT = httpx.Timeout(60, connect=10)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def anthology_url() -> str:
    return (os.environ.get(ANTHOLOGY_VARIABLE) or PUBLIC_URL).rstrip("/")


class Downloader:
    def __init__(self) -> None:
        self._not_before = 0.0

    def paper(self, anthology_id: str) -> bytes:
        """Raises DocumentError with the reason."""
        url = f"{anthology_url()}/{anthology_id}.pdf"
        content = self.get(url)
        if not is_pdf(content):
            raise DocumentError(f"{url} returned something other than a PDF")
        return content

    def get(self, url: str) -> bytes:
        """Raises DocumentError with the reason."""
        is_local = urlsplit(url).hostname in _LOOPBACK
        reason = ""
        for _ in range(_ATTEMPTS):
            time.sleep(max(0.0, self._not_before - time.monotonic()))
            self._not_before = time.monotonic() + (0 if is_local else _INTERVAL)
            try:
                with httpx.stream(
                    "GET",
                    url,
                    headers=_HEADERS,
                    timeout=_TIMEOUT,
                    follow_redirects=True,
                    trust_env=not is_local,
                ) as response:
                    if response.is_success:
                        return _body(response)
                    reason = f"the server answered {response.status_code} {response.reason_phrase}"
                    if (
                        response.status_code != httpx.codes.TOO_MANY_REQUESTS
                        and not response.is_server_error
                    ):
                        break
                    wait = response.headers.get("Retry-After", "")
                    if wait.isdecimal():
                        if int(wait) > _LONGEST_WAIT:
                            break
                        self._not_before = time.monotonic() + int(wait)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                reason = "the server cannot be reached; check your connection"
                break
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                reason = str(error) or type(error).__name__
        raise DocumentError(f"could not download {url}: {reason}")


def _body(response: httpx.Response) -> bytes:
    stated = response.headers.get("Content-Length", "")
    check_size(int(stated) if stated.isdecimal() else 0)
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        check_size(len(content))
    return bytes(content)
