"""Requests to a server: counted, retried, several at a time, and silent about keys."""

from __future__ import annotations

import json
import logging
import os
import queue
import random
import re
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.endpoint.secrets import hide, public_body, read_secret, secrets_in
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import Subject
from robuststance.core import InputError, ModelError
from robuststance.files import parse_json
from robuststance.urls import by_host

logger = logging.getLogger("robuststance")

Reading = TypeVar("Reading")

_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 30
_LONGEST_RETRY_AFTER = 120
_MOST_REPLY_BYTES = 16 << 20
_LONGER_THAN_A_WORD = 12
_SHORTEST_SECRET_IN_A_PATH = 8
_PASSING_STATUSES = {408, 409, 429}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OPENAI = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?", re.IGNORECASE | re.ASCII)
_OPENAI_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


class Failure(Exception):
    """Its message follows the server's name. A passing failure is worth another try."""

    def __init__(self, what: str, *, passing: bool = True, wait: float | None = None) -> None:
        super().__init__(what)
        self.passing = passing
        self.wait = wait


class Client:
    """Holds no key and no connection until its first request, and again once it is pickled."""

    def __init__(
        self, url: str, options: ModelOptions, body: object = None, route: str = ""
    ) -> None:
        """`body` is the user's part of each request, which may hold keys. `route` ends the path."""
        try:
            json.dumps(body)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"--request-body is not JSON: {error}.") from error
        parts = urlsplit(url)
        self._url = parts._replace(path=parts.path.rstrip("/") + route).geturl() if route else url
        host = f"{parts.scheme}://{parts.netloc}"
        self.name = options.name or host
        self.settings = {**({} if options.name else {"url": host}), "request": public_body(body)}
        self._options = options
        self._secrets = [*secrets_in(body), *(value for _, value in parse_qsl(parts.query))]
        self._secrets += filter(None, [parts.query, parts.path])
        self._url_pieces = re.split("[/?&=;]", f"{parts.path}?{parts.query}")
        self._url_pieces += list(map(unquote, self._url_pieces))
        self._is_openai = bool(_OPENAI.fullmatch(host))
        self._key_variable = options.api_key_env or ("OPENAI_API_KEY" if self._is_openai else None)
        # A named key or header may choose the model, as a tenant's does.
        variables = [options.api_key_env, *(x.partition("=")[2] for x in options.header_env)]
        named = [os.environ.get(variable) for variable in variables if variable]
        self.identity = digest_of(self._url, json.dumps(body), options.header_env, named)
        self._arguments = url, options, body, route
        self._is_copy = False
        self._spent = 0
        self._http: Any = None
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(options.concurrency)
        self._not_before = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Client, self._arguments, {"_is_copy": True}

    def announce(self, count: int) -> None:
        self._require(count)
        kept = self._options.cache and self._options.cache_key
        hint = "" if kept else " Answers are kept for a later run only with --cache-key NAME."
        requests = "1 request" if count == 1 else f"{count:,} requests"
        logger.info("%s to send to %s.%s", requests, self.name, hint)

    def hide(self, text: str) -> str:
        """For a message. Hiding a very short value would garble it and protect nothing."""
        return hide(
            hide(by_host(text), self._secrets, 4), self._url_pieces, _SHORTEST_SECRET_IN_A_PATH
        )

    def hide_in_reply(self, text: str) -> str:
        """Leaves alone what could be a label."""
        return hide(text, self._secrets, _LONGER_THAN_A_WORD)

    def excerpt(self, text: str) -> str:
        return " ".join(self.hide(text[:100_000]).split())[:300]

    def post_all(
        self, bodies: Sequence[object], read: Callable[[int, Any], Reading]
    ) -> Iterator[tuple[int, Reading]]:
        """What `read` makes of each body's position and response, as they come.

        After a failure nothing more is sent, but what was paid for still comes.
        """
        self._require(len(bodies))
        self._connect()
        waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
        for index in range(len(bodies)):
            waiting.put(index)
        done: queue.SimpleQueue[tuple[int, Reading] | Exception | None] = queue.SimpleQueue()
        stop = threading.Event()

        def work() -> None:
            try:
                while not stop.is_set():
                    index = waiting.get_nowait()
                    for result in self._post(index, bodies[index], read, stop):
                        done.put((index, result))
            except queue.Empty:
                pass
            except Exception as error:
                stop.set()
                done.put(error)
            finally:
                done.put(None)

        working = min(self._options.concurrency, len(bodies))
        failure = None
        try:
            # Daemon threads, so that Ctrl-C does not wait for a server that hangs.
            for _ in range(working):
                threading.Thread(target=work, daemon=True).start()
            while working:
                result = done.get()
                if result is None:
                    working -= 1
                elif isinstance(result, Exception):
                    failure = failure or result
                else:
                    yield result
        finally:
            stop.set()
        if failure is not None:
            raise failure

    def json_of(self, response: Any, advice: str = "") -> Any:
        """Raises the `Failure` that any other response means. `advice` is for a refused body."""
        status = response.status_code
        if response.is_success:
            try:
                with suppress(json.JSONDecodeError, UnicodeError):
                    return parse_json(response.content)
            except ValueError as error:
                raise Failure(f"sent a reply that is refused: {error}", passing=False) from None
            raise Failure(f"sent something that is not JSON: {self.excerpt(response.text)!r}")
        if status in (401, 403):
            # The body is left out: servers quote part of the key in it.
            raise Failure(f"answered HTTP {status}: {self._key_advice()}", passing=False)
        detail = self.excerpt(response.text)
        if response.is_redirect:
            where = re.match(r"https?://\S+", response.headers.get("location", ""))
            detail = (
                f"it points to {by_host(where[0]) if where else 'another path'}, and redirects are "
                "not followed. Check the URL, also its https and its final /"
            )
        elif status in (400, 413, 415, 422) and advice:
            detail += f". {advice}"
        no_credit = "insufficient_quota" in response.text
        raise Failure(
            f"answered HTTP {status}: {detail}",
            passing=(status in _PASSING_STATUSES or status >= 500) and not no_credit,
            wait=retry_after(response.headers),
        )

    def _key_advice(self) -> str:
        variables = [header.partition("=")[2] for header in self._options.header_env]
        if self._key_variable and "authorization" in self._http.headers:
            variables.append(self._key_variable)
        if variables:
            return f"check the key in {' and '.join(dict.fromkeys(variables))}"
        if self._key_variable:
            return f"put a key in {self._key_variable}"
        return (
            "name the variable that holds its key with --api-key-env or --header-env "
            "(api_key_env= in 'rewrite')"
        )

    def _require(self, count: int) -> None:
        limit = self._options.max_requests
        if limit is None:
            return
        if self._is_copy:
            raise InputError("Workers cannot share --max-requests. Use --concurrency instead.")
        if self._spent + count > limit:
            sent = f", after the {self._spent:,} already sent" if self._spent else ""
            raise InputError(
                f"This needs {count:,} more requests{sent}, but --max-requests is {limit:,}. "
                "Raise it, or test less with --limit or fewer attacks."
            )

    def _connect(self) -> None:
        import asyncio

        import httpx2

        with self._lock:
            if self._http is not None:
                return
            headers = self._headers()
            self._secrets += headers.values()
            for library in ("httpx2", "httpcore2"):  # Their lines have whole URLs and headers.
                logging.getLogger(library).setLevel(logging.WARNING)
            self._loop = loop = _event_loop(os.getpid())
            self._http = http = httpx2.AsyncClient(
                headers={"content-type": "application/json", **headers},
                timeout=None,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
                # Texts go to the URL given: not where it points to, nor from loopback to a proxy.
                follow_redirects=False,
                trust_env=urlsplit(self._url).hostname not in _LOOPBACK,
            )
            weakref.finalize(self, lambda: asyncio.run_coroutine_threadsafe(http.aclose(), loop))

    def _headers(self) -> dict[str, str]:
        account = _OPENAI_ACCOUNT if self._is_openai else {}
        headers = {name: read_secret(variable) for name, variable in account.items()}
        if self._key_variable and (key := read_secret(self._key_variable)):
            headers["authorization"] = f"Bearer {key}"
        for name, _, variable in (header.partition("=") for header in self._options.header_env):
            headers[name.lower()] = read_secret(variable, spaces=True)
            if not headers[name.lower()]:
                raise InputError(f"--header-env: the variable for {name} is not set.")
        return {name: value for name, value in headers.items() if value}

    def _post(
        self, index: int, body: object, read: Callable[[int, Any], Reading], stop: threading.Event
    ) -> list[Reading]:
        """The one result, or none if `stop` is set first."""
        tries, ready = 0, 0.0
        while True:
            while (pause := max(ready, self._not_before) - time.monotonic()) > 0:
                if stop.wait(pause):
                    return []
            try:
                with self._slots:
                    if stop.is_set():
                        return []
                    with self._lock:
                        self._require(1)
                        self._spent += 1
                    tries += 1
                    return [read(index, self._send(body))]
            except Failure as failure:
                what, passing, wait = str(failure), failure.passing, failure.wait
            # Raised out here, so that the error is not chained to one that holds the request.
            if wait is not None and wait > max(_LONGEST_RETRY_AFTER, self._options.timeout):
                raise ModelError(
                    f"{self.name} {what}, and asks to wait {wait:,.0f} s. Try again then, or "
                    "allow that long with --timeout."
                )
            if not passing or tries > self._options.retries:
                raise ModelError(f"{self.name} {what} (try {tries}).")
            if wait is None:
                backoff = min(_FIRST_WAIT * 2 ** min(tries - 1, 10), _LONGEST_BACKOFF)
                ready = time.monotonic() + backoff * random.SystemRandom().uniform(0.75, 1)
            else:  # The server means all of our requests, not this one alone.
                self._not_before = max(self._not_before, time.monotonic() + wait)

    def _send(self, body: object) -> Any:
        import asyncio

        import httpx2

        # Only a task can be ended at a deadline: a socket's time-out starts anew with each byte.
        reply = asyncio.wait_for(self._fetch(json.dumps(body)), self._options.timeout)
        try:
            return asyncio.run_coroutine_threadsafe(reply, self._loop).result()
        except TimeoutError:
            raise Failure(f"did not answer within {self._options.timeout:g} s") from None
        except httpx2.InvalidURL:
            raise Failure("is no valid URL", passing=False) from None
        except (httpx2.HTTPError, OSError) as error:
            cause = self.excerpt(str(error) or type(error).__name__)
            raise Failure(f"cannot be reached, or broke off: {cause}") from None

    async def _fetch(self, request: str) -> Any:
        import httpx2

        content = bytearray()
        async with self._http.stream("POST", self._url, content=request) as response:
            # Layers of compression can keep the decoder busy for hours without giving a byte.
            if "," in response.headers.get("content-encoding", ""):
                raise Failure("sent a reply that is compressed twice", passing=False)
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > _MOST_REPLY_BYTES:
                    raise Failure(
                        f"sent more than {_MOST_REPLY_BYTES >> 20} MiB, the limit for a reply. If "
                        "its answers are that long, give a smaller --batch-size",
                        passing=False,
                    )
        response.headers.pop("content-encoding", None)
        return httpx2.Response(
            response.status_code, headers=response.headers, content=bytes(content)
        )


@cache
def _event_loop(process: int) -> Any:
    """One for each process, since a fork has none of its parent's threads."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class RemoteSubject(Subject):
    """It has no fingerprint: nothing shows when another model is put behind the same address."""

    client: Client
    batch_size = 1
    """The inputs in one request."""


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds, from milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / unit
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(value)
        # HTTP's dates are all in UTC, also the form that does not say so.
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    return None
