"""HTTP with retries, resumable verified downloads, and messages that never hold a key."""

import hashlib
import logging
import re
import time
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, quote_plus, urlencode, urljoin, urlsplit

import requests
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from biopitch.core.errors import InputError
from biopitch.core.version import __version__
from biopitch.study.config.services import Services

progress = logging.getLogger("biopitch.progress")
# urllib3 logs each address that it requests or retries, and Xeno-canto's hold the key.
logging.getLogger("urllib3").setLevel(logging.ERROR)

Reply = TypeVar("Reply")

_TIMEOUT_S = 60
_PROGRESS_EVERY_S = 5
_HTML = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)


class DownloadError(InputError):
    """``status`` is the HTTP status, or 0 if the fault lay elsewhere."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class WrongDigestError(DownloadError):
    """A file arrived whole, but is not the one that was announced."""


def checksum(path: Path, kind: str) -> str:
    """A hashlib digest, such as ``md5`` or ``sha-256``, or git's blob id for ``git``."""
    start = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if kind == "git" else hashlib.new(kind.replace("-", ""))
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest()


class _Session(requests.Session):
    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """On a redirect to another host, drop a key in the address as well as the Authorization header."""
        super().rebuild_auth(prepared_request, response)
        sent = {pair for pair in parse_qsl(urlsplit(response.request.url).query) if pair[0] == "key"}
        target = urlsplit(prepared_request.url)
        if sent & set(parse_qsl(target.query)) and self.should_strip_auth(response.request.url, prepared_request.url):
            query = urlencode([pair for pair in parse_qsl(target.query) if pair not in sent])
            prepared_request.url = target._replace(query=query).geturl()


class Client:
    """One service, at the address ``base``. ``credentials`` names what to check if they are rejected."""

    def __init__(self, service: str, base: str, services: Services, *, credentials: str = "") -> None:
        self.service = service
        self.base = base.rstrip("/")
        self.secrets: list[str] = []  # kept out of every message
        self._services = services
        self._credentials = credentials
        self._last_request = -float("inf")

        class Patient(Retry):
            def get_retry_after(self, response: Any) -> float | None:
                """Dryad sends the time at which its limit ends, not Retry-After."""
                reset = response.headers.get("RateLimit-Reset", "") if response.status == 429 else ""
                wait = max(0.0, int(reset) - time.time()) + 1 if reset.isdigit() else super().get_retry_after(response)
                if wait and wait > services.max_wait_s:
                    raise DownloadError(f"{service}'s rate limit (429) ends in {wait / 60:.0f} min; rerun then", 429)
                if wait:
                    progress.info("%s asks for a pause of %.0f s", service, wait)
                return wait

        retry = Patient(
            total=services.retries,
            backoff_factor=services.backoff_s,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
        )
        self._session = _Session()
        self._session.headers["User-Agent"] = f"biopitch/{__version__}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def error(self, message: str, status: int = 0) -> DownloadError:
        for secret in filter(None, self.secrets):
            for form in (secret, quote(secret, safe=""), quote_plus(secret)):
                message = message.replace(form, "***")
        return DownloadError(f"{self.service}: {message[:500]}", status)

    def is_own(self, url: str) -> bool:
        return urlsplit(urljoin(self.base, url))[:2] == urlsplit(self.base)[:2]

    def request(self, url: str, what: str, *, method: str = "GET", **options: Any) -> requests.Response:
        """A successful response. ``what`` names the thing in messages, since the address may hold a key."""
        time.sleep(max(0.0, self._last_request + self._services.pause_s - time.monotonic()))
        self._last_request = time.monotonic()
        try:
            response = self._session.request(method, urljoin(self.base + "/", url), timeout=_TIMEOUT_S, **options)
        except requests.RequestException as error:
            raise self.error(f"no connection while fetching {what} ({type(error).__name__}); rerun to resume") from None
        if not response.ok:
            raise self._refusal(response, what)
        return response

    def _refusal(self, response: requests.Response, what: str) -> DownloadError:
        status = response.status_code
        try:
            body = response.json()
            body = body["error"] if isinstance(body.get("error"), dict) else body
            said = str(body.get("message") or body.get("error"))
        except (ValueError, AttributeError):
            said = "an HTML error page" if _HTML.match(response.content) else response.text.strip()
        advice = {
            401: f"the credentials were rejected (401) for {what}; check {self._credentials or 'your access'}",
            429: f"the rate limit (429) still held for {what} after {self._services.retries} retries; rerun later",
        }
        message = advice.get(status, f"{what} could not be fetched ({status})")
        return self.error(f"{message}. It said: {said}" if said else message, status)

    def json(self, form: type[Reply], url: str, what: str, **options: Any) -> Reply:
        """The reply, which must be JSON of the given form."""
        response = self.request(url, what, **options)
        try:
            return TypeAdapter(form).validate_python(response.json())
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"])) or "the reply"
            raise self.error(f"sent {what} in an unknown form ({field}: {fault['msg']}): {response.text}") from None
        except ValueError:
            got = "an HTML page" if _HTML.match(response.content) else "text" if response.content else "an empty reply"
            raise self.error(f"sent {got} instead of {what}") from None

    def download(
        self,
        url: str,
        path: Path,
        *,
        size: int | None = None,
        digest: tuple[str, str] | None = None,
        headers: dict[str, str] | None = None,
        params: dict[str, str] | None = None,
    ) -> None:
        """Fetch a file unless it is there. It takes its name only once it is whole and verified."""
        if path.exists() and not _fault_of(path, size) and _has_digest(path, digest):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial, stalls = path.with_name(f".{path.name}.part"), 0
        partial.touch()
        while not (size and partial.stat().st_size >= size):
            before = partial.stat().st_size
            try:
                self._continue(url, partial, path.name, size, headers or {}, params or {})
                break
            except requests.RequestException:
                stalls = 0 if partial.stat().st_size > before else stalls + 1
                if stalls > self._services.retries:
                    raise self.error(f"the connection was cut while fetching {path.name}; rerun to resume") from None
                time.sleep(self._services.backoff_s * 2**stalls)
        if fault := _fault_of(partial, size):
            partial.unlink()
            raise self.error(f"{path.name} {fault}, and was discarded")
        if digest and not _has_digest(partial, digest):
            partial.unlink()
            raise WrongDigestError(f"{self.service}: {path.name} has the wrong {digest[0]} digest, and was discarded")
        partial.replace(path)

    def _continue(
        self, url: str, partial: Path, name: str, size: int | None, headers: dict[str, str], params: dict[str, str]
    ) -> None:
        """Fetch what ``partial`` lacks."""
        have = partial.stat().st_size
        resuming = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        try:
            response = self.request(url, name, headers=headers | resuming, params=params, stream=True)
        except DownloadError as error:
            if error.status != 416 or not have:
                raise
            partial.write_bytes(b"")  # the part does not belong to the file that is there now
            return self._continue(url, partial, name, size, headers, params)
        if "text/html" in response.headers.get("Content-Type", "") and response.status_code != 202:
            raise self.error(f"sent an HTML page instead of {name}")
        with response, partial.open("ab" if response.status_code == 206 else "wb") as file:
            progress.info("%s: %s", self.service, name)
            shown = time.monotonic()
            for chunk in response.iter_content(2**14):
                file.write(chunk)
                if time.monotonic() - shown > _PROGRESS_EVERY_S:
                    shown = time.monotonic()
                    progress.info("%s: %d MB%s", name, file.tell() >> 20, f" of {size >> 20}" if size else "")


def _has_digest(path: Path, digest: tuple[str, str] | None) -> bool:
    return not digest or checksum(path, digest[0]) == digest[1].lower()


def _fault_of(path: Path, size: int | None) -> str:
    with path.open("rb") as file:
        opening = file.read(200)
    if not opening and size != 0:
        return "arrived empty"
    if _HTML.match(opening) and path.suffix != ".html":
        return "is an HTML page, not the file"
    if size is not None and path.stat().st_size != size:
        return f"has {path.stat().st_size} bytes, not the {size} announced"
    return ""


def safe_name(name: str) -> str:
    """A name from a server, made into one that stays inside its folder."""
    return re.sub(r"[^\w .()+-]", "_", name).strip(". ") or "_"
