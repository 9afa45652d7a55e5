"""A model behind an OpenAI-compatible chat endpoint."""

from __future__ import annotations

import json
import logging
import queue
import re
import threading
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from robuststance.classifiers.chat import Budget, ChatClient
from robuststance.classifiers.encoding import encodable
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import Answers, Subject
from robuststance.classifiers.templates import prompt_template
from robuststance.core import NO_ANSWER, InputError, Mode, ModelInfo, ModelInput, Prediction

logger = logging.getLogger("robuststance")

_DEFAULT_BODY = {"temperature": 0, "max_tokens": 32}
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_WRAPPING = " \t\r\n*_`\"'“”‘’[]()"


class EndpointSubject(Subject):
    """It has no fingerprint: nothing shows when another model is put behind the same name."""

    def __init__(self, name: str, url: str, options: ModelOptions) -> None:
        _check_url(url)
        if options.prompt is None:
            raise InputError("--endpoint needs --prompt, a question with {text} in it.")
        if find_spec("openai") is None:
            raise InputError("--endpoint needs an extra: pip install 'robuststance[endpoint]'.")
        if fixed := {"model", "messages", "stream"} & set(options.request_body or ()):
            raise InputError(f"--request-body cannot set '{min(fixed)}'.")
        self._url = url
        self._options = options
        self._template = prompt_template(options.prompt)
        body = {**_DEFAULT_BODY, **(options.request_body or {})}
        self._body = {key: value for key, value in body.items() if value is not None}
        try:
            json.dumps(self._body)
        except (TypeError, ValueError) as error:
            raise InputError(f"--request-body is not JSON: {error}.") from error
        self._budget = Budget(options.max_requests)
        self._client: ChatClient | None = None
        self._showed_a_reply = False
        settings = {"kind": "endpoint", "url": url, "model": name, "template": options.prompt}
        self.info = ModelInfo(
            name,
            options.labels,
            shape=self._template.shape,
            remote=True,
            settings={**settings, "request": self._body},
        )

    def __getstate__(self) -> dict[str, Any]:
        # The client holds the key.
        return {**self.__dict__, "_client": None}

    def announce(self, count: int) -> None:
        self._budget.require(count)
        kept = self._options.cache and self._options.cache_key
        hint = "" if kept else " Answers are kept for a later run only with --cache-key NAME."
        logger.info("%s requests to send to %s.%s", f"{count:,}", self._url, hint)

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        labels = self.info.labels
        if labels is None:
            raise InputError(f"{self.info.name} needs labels to choose from: give --classes.")
        self._budget.require(len(inputs))
        if self._client is None:
            self._client = ChatClient(self._url, self._options, self._budget)
        listing = ", ".join(labels)
        prompts = [self._template.fill(labels=listing, **self._template.values(x)) for x in inputs]
        for index, reply in self._replies(self._client, prompts):
            label = label_in(reply, labels)
            if label == NO_ANSWER and not self._showed_a_reply:
                self._showed_a_reply = True
                shown = self._client.without_key(reply)[:200]
                logger.warning("The first reply that is none of the labels: %r", shown)
            yield [(index, Prediction(label))]

    def _replies(self, client: ChatClient, prompts: list[str]) -> Iterator[tuple[int, str]]:
        """As they come. After a failure nothing more is sent, but what was paid for still comes."""
        waiting = iter(list(enumerate(prompts)))
        done: queue.SimpleQueue[tuple[int, str] | Exception | None] = queue.SimpleQueue()
        stop, lock = threading.Event(), threading.Lock()

        def work() -> None:
            try:
                while not stop.is_set():
                    with lock:
                        job = next(waiting, None)
                    if job is None:
                        break
                    reply = client.ask(self.info.name, encodable(job[1]), self._body, stop)
                    if reply is not None:
                        done.put((job[0], reply))
            except Exception as error:
                stop.set()
                done.put(error)
            finally:
                done.put(None)

        working = min(self._options.concurrency, len(prompts))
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


def label_in(reply: str, labels: Sequence[str]) -> str:
    """The label that the reply is, but for case, quotes and a full stop. Nothing is guessed."""
    answer = _THINKING.sub("", reply).strip()
    if answer in labels:
        return answer
    matches = [label for label in labels if _bare(label) == _bare(answer) != ""]
    return matches[0] if len(matches) == 1 else NO_ANSWER


def _bare(text: str) -> str:
    return " ".join(text.lstrip(_WRAPPING).rstrip(f"{_WRAPPING}.!").split()).casefold()


def _check_url(url: str) -> None:
    """The URL is not repeated in these errors, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("--endpoint is a URL that starts with http:// or https://.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "--endpoint is recorded in the run, so it takes no password or query. "
            "Put the key in the environment variable that --api-key-env names."
        )
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise InputError("--endpoint is the base URL: leave out /chat/completions.")
