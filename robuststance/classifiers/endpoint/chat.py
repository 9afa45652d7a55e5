"""A language model behind an OpenAI-compatible chat endpoint."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from robuststance.classifiers.endpoint.client import Client, Failure, RemoteSubject
from robuststance.classifiers.endpoint.secrets import check_url
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import Answers, Incomplete, Source, encodable, fields_of
from robuststance.classifiers.templates import prompt_template
from robuststance.core import (
    NO_ANSWER,
    InputError,
    Mode,
    ModelError,
    ModelInfo,
    ModelInput,
    Prediction,
)

logger = logging.getLogger("robuststance")

_DEFAULT_BODY = {"temperature": 0, "max_tokens": 32}
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_WRAPPING = " \t\r\n*_`\"'“”‘’[]()"
_FILTERED = re.compile(r'"(code|type)": *"content_(filter|policy_violation)"')
_MOST_CUT_OFF_AT_FIRST = 8


def open_chat(source: Source) -> ChatSubject | None:
    if source.options.endpoint is None:
        return None
    if not isinstance(source.given, str):
        raise InputError("With --endpoint, the model is the name that the server knows it by.")
    return ChatSubject(source.given, source.options.endpoint, source.options)


class ChatReply(NamedTuple):
    text: str
    end: Literal["whole", "cut", "filtered"]


class ChatSubject(RemoteSubject):
    def __init__(self, name: str, url: str, options: ModelOptions) -> None:
        check_url(url, "--endpoint")
        if options.prompt is None:
            raise InputError("--endpoint needs --prompt, a question with {text} in it.")
        given = options.request_body or {}
        if not isinstance(given, Mapping):
            raise InputError('--request-body is a JSON object, such as {"max_tokens": 200}.')
        if fixed := {"model", "messages", "stream"} & set(given):
            raise InputError(f"--request-body cannot set '{min(fixed)}'.")
        self._template = prompt_template(options.prompt)
        defaults = {"temperature": 0} if "max_completion_tokens" in given else _DEFAULT_BODY
        self._body = {key: x for key, x in {**defaults, **given}.items() if x is not None}
        self.client = chat_client(url, options, "--endpoint", self._body)
        self.identity = self.client.identity
        self._warned: set[str] = set()
        self._cut_off = 0
        settings = {"kind": "endpoint", "model": name, "template": options.prompt}
        self.info = ModelInfo(
            name,
            options.labels,
            shape=self._template.shape,
            remote=True,
            settings=settings | self.client.settings,
            multi_label=options.multi_label,
            chunk=max(128, 8 * options.concurrency),
        )

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        labels = self.info.labels
        if labels is None:
            raise InputError(f"{self.info.name} needs labels to choose from: give --classes.")
        bodies = [self._request(item, ", ".join(labels)) for item in inputs]
        replies = self.client.post_all(bodies, lambda _, reply: read_reply(self.client, reply))
        for index, reply in replies:
            prediction = self._prediction(reply, labels)
            if prediction.label != NO_ANSWER or prediction.probabilities is not None:
                self.gave_a_label = True
            else:
                self._note(reply, fields_of(inputs[index])[-1], len(inputs))
            yield [(index, prediction)]

    def _request(self, item: ModelInput, labels: str) -> dict[str, object]:
        prompt = encodable(self._template.fill(labels=labels, **self._template.values(item)))
        messages = [{"role": "user", "content": prompt}]
        return {"model": self.info.name, "messages": messages, **self._body}

    def _prediction(self, reply: ChatReply, labels: Sequence[str]) -> Prediction:
        if reply.end != "whole":
            label = NO_ANSWER if self.info.multi_label else label_in(reply.text, labels)
            # A reply that was cut off after "pro" might have gone on with "life".
            begun = sum(_bare(other).startswith(_bare(label)) for other in labels)
            return Incomplete(label if begun == 1 else NO_ANSWER)
        if not self.info.multi_label:
            return Prediction(label_in(reply.text, labels))
        found = labels_listed(reply.text, labels)
        if found is None:
            return Prediction(NO_ANSWER)
        return Prediction(min(found, default=NO_ANSWER), dict.fromkeys(found, 1.0))

    def _note(self, reply: ChatReply, text: str, asked: int) -> None:
        """Says, once for each cause, why a reply is no label."""
        limit = "max_completion_tokens" if "max_completion_tokens" in self._body else "max_tokens"
        more = f"""Allow more, as with --request-body '{{"{limit}": 2000}}'."""
        if reply.end == "cut":
            self._cut_off += 1
            only_thought = not without_thinking(reply.text).strip()
            enough = min(_MOST_CUT_OFF_AT_FIRST, asked) if only_thought else _MOST_CUT_OFF_AT_FIRST
            if self._cut_off >= enough and not self.gave_a_label:
                raise ModelError(
                    f"{self.info.name} reaches {limit} before it gives a label, as a reasoning "
                    f"model does. {more}"
                )
        if reply.end not in self._warned:
            self._warned.add(reply.end)
            shown = self.client.excerpt(reply.text)
            messages = {
                "whole": f"The first reply that is none of the labels: {shown!r}",
                "cut": f"A reply was cut off by {limit}, and counts as wrong: {shown!r}. {more}",
                "filtered": f"The server's content filter refused {text[:60]!r}. "
                f"Such texts count as {NO_ANSWER}.",
            }
            logger.warning("%s", messages[reply.end])


def chat_client(url: str, options: ModelOptions, flag: str, body: object = None) -> Client:
    check_url(url, flag)
    if url.partition("?")[0].rstrip("/").endswith("/chat/completions"):
        raise InputError(f"{flag} is the base URL: leave out /chat/completions.")
    return Client(url, options, body, "/chat/completions")


def read_reply(client: Client, response: Any) -> ChatReply:
    if response.status_code == 400 and _FILTERED.search(response.text):
        return ChatReply("", "filtered")
    completion = client.json_of(response)
    try:
        choice = (completion.get("choices") or [{}])[0]
        end = choice.get("finish_reason")
        if end == "content_filter":
            return ChatReply("", "filtered")
        if error := completion.get("error") or choice.get("error") or end == "error":
            detail = client.excerpt(json.dumps(choice if error is True else error))
            passing = "insufficient_quota" not in detail
            raise Failure(f"answered with an error: {detail}", passing=passing)
        text = choice["message"].get("content") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
    except (LookupError, TypeError, AttributeError):
        raise Failure("sent something that is not a chat completion") from None
    return ChatReply(str(text), "cut" if end == "length" else "whole")


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply)


def label_in(reply: str, labels: Sequence[str]) -> str:
    """The label that the reply is, but for case, quotes and a full stop. Nothing is guessed."""
    answer = without_thinking(reply).strip()
    if answer in labels:
        return answer
    matches = [label for label in labels if _bare(label) == _bare(answer) != ""]
    return matches[0] if len(matches) == 1 else NO_ANSWER


def labels_listed(reply: str, labels: Sequence[str]) -> list[str] | None:
    """The labels that a reply lists, none for `none`, and None for any other reply."""
    answer = without_thinking(reply).strip()
    found = [label_in(part, labels) for part in re.split(r"[,;\n]+", answer)]
    if NO_ANSWER not in found:
        return found
    return [] if _bare(answer) == "none" or answer == "[]" else None


def _bare(text: str) -> str:
    return " ".join(text.lstrip(_WRAPPING).rstrip(f"{_WRAPPING}.!").split()).casefold()
