"""Chat requests through the official client: counted, retried, and silent about the key."""

from __future__ import annotations

import json
import os
import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from robuststance.classifiers.options import ModelOptions
from robuststance.core import InputError, ModelError

_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 30
_LONGEST_RETRY_AFTER = 600
_PASSING_STATUSES = {408, 409, 429}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# The client insists on a key, and local servers need none.
_NO_KEY = "none"


class Budget:
    """Counts requests against `--max-requests`, across threads."""

    def __init__(self, limit: int | None, is_copy: bool = False) -> None:
        self._limit = limit
        self._is_copy = is_copy
        self._spent = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Budget, (self._limit, True)

    def require(self, count: int) -> None:
        if self._limit is None:
            return
        if self._is_copy:
            raise InputError("Workers cannot share --max-requests. Use --concurrency instead.")
        if self._spent + count > self._limit:
            sent = f", after the {self._spent:,} already sent" if self._spent else ""
            raise InputError(
                f"This needs {count:,} more requests{sent}, but --max-requests is {self._limit:,}. "
                "Raise it, or test less with --limit or fewer attacks."
            )

    def spend_one(self) -> None:
        with self._lock:
            self.require(1)
            self._spent += 1


class _Failure(Exception):
    def __init__(self, what: str, *, passing: bool = True, wait: float | None = None) -> None:
        super().__init__(what)
        self.passing = passing
        self.wait = wait


class ChatClient:
    def __init__(self, url: str, options: ModelOptions, budget: Budget) -> None:
        import openai

        self._url = url
        self._options = options
        self._budget = budget
        self._key = _read_key(options.api_key_env)
        self._slots = threading.Semaphore(options.concurrency)
        self._not_before = 0.0
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or _NO_KEY,
            timeout=options.timeout,
            # The client's own retries would escape the budget.
            max_retries=0,
            # Texts go to the URL given: not where it points to, nor from loopback to a proxy.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=urlsplit(url).hostname not in _LOOPBACK
            ),
        )

    def ask(
        self, model: str, prompt: str, body: Mapping[str, object], stop: threading.Event
    ) -> str | None:
        """The reply, or None if `stop` is set first."""
        tries, ready = 0, 0.0
        while True:
            while (pause := max(ready, self._not_before) - time.monotonic()) > 0:
                if stop.wait(pause):
                    return None
            try:
                with self._slots:
                    if stop.is_set():
                        return None
                    self._budget.spend_one()
                    tries += 1
                    return self._request(model, prompt, body)
            except _Failure as failure:
                what, passing, wait = str(failure), failure.passing, failure.wait
            # Raised out here, so that the error is not chained to one that holds the request.
            if wait is not None and wait > _LONGEST_RETRY_AFTER:
                raise ModelError(f"{self._url} {what}, and asks to wait {wait:,.0f} s.")
            if not passing or tries > self._options.retries:
                raise ModelError(f"{self._url} {what} (try {tries}).")
            if wait is None:
                backoff = min(_FIRST_WAIT * 2 ** min(tries - 1, 10), _LONGEST_BACKOFF)
                ready = time.monotonic() + backoff * random.SystemRandom().uniform(0.75, 1)
            else:  # The server means all of our requests, not this one alone.
                self._not_before = max(self._not_before, time.monotonic() + wait)

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _request(self, model: str, prompt: str, body: Mapping[str, object]) -> str:
        import openai

        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=model, messages=[{"role": "user", "content": prompt}], extra_body=body
            )
        except openai.APITimeoutError:
            raise _Failure(f"did not answer within {self._options.timeout:g} s") from None
        except openai.APIConnectionError as error:
            reason = self.without_key(str(error.__cause__ or error))
            raise _Failure(f"cannot be reached, or broke off: {reason}") from None
        except openai.APIStatusError as error:
            raise self._refusal(error.response) from None
        try:
            reply = json.loads(response.content)["choices"][0]["message"].get("content") or ""
            if isinstance(reply, list):
                reply = "".join(part.get("text", "") for part in reply)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _Failure("sent something that is not a chat completion in JSON") from None
        return str(reply)

    def _refusal(self, response: Any) -> _Failure:
        status = response.status_code
        if status in (401, 403):
            # The body is left out: servers quote part of the key in it.
            variable = self._options.api_key_env
            advice = f"check the key in {variable}" if self._key else f"put a key in {variable}"
            return _Failure(f"answered HTTP {status}: {advice}", passing=False)
        detail = " ".join(self.without_key(response.text).split())[:300]
        return _Failure(
            f"answered HTTP {status}: {detail}",
            passing=status in _PASSING_STATUSES or status >= 500,
            wait=retry_after(response.headers.get("retry-after", "")),
        )


def retry_after(header: str) -> float | None:
    """In seconds, from a number or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", header.strip()):
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"The key in {variable} has a space or a character that no key has.")
    return key
