"""A classification server: Hugging Face's request and reply, or a body and a path of the user's."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from robuststance.classifiers.answers import AnswerReader
from robuststance.classifiers.endpoint.client import Client, Failure, RemoteSubject
from robuststance.classifiers.endpoint.secrets import check_url
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import Answers, Source, encodable
from robuststance.classifiers.templates import PLACE, PromptTemplate
from robuststance.core import InputError, Mode, ModelError, ModelInfo, ModelInput, Prediction

_BATCH_SIZE = 32
_BATCHES_A_SLOT = 8
_ANSWER_FIELDS = ("predictions", "scores", "probabilities", "outputs", "labels", "results")
_BODY_ADVICE = (
    "If it takes fewer texts at a time, give --batch-size. If it takes another body, show it as "
    """in --request-body '{"texts": ["{text}"]}', or '{"text": "{text}"}' for one text a request"""
)
_PATH_ADVICE = (
    " If the answers lie inside the reply, say where, as in --answer-path 'results[*].label'."
    " If the server answers one text at a time, give --batch-size 1."
)


def open_server(source: Source) -> ServerSubject | None:
    if isinstance(source.given, str) and re.match(r"https?://", source.given, re.IGNORECASE):
        return ServerSubject(source.given, source.options)
    return None


class ServerSubject(RemoteSubject):
    def __init__(self, url: str, options: ModelOptions) -> None:
        check_url(url, "MODEL")
        if (options.zero_shot, options.prompt) != (None, None):
            raise InputError(
                "A URL as MODEL is a classification server, which takes no template. For a chat "
                "API, give the URL as --endpoint and the model's name as MODEL."
            )
        self._body = RequestBody(options.request_body)
        self.batch_size = (options.batch_size or _BATCH_SIZE) if self._body.takes_a_list else 1
        self._path = _compiled(options.answer_path)
        self.client = Client(url, options, self._body.form)
        self.identity, name = self.client.identity, self.client.name
        self._reader = AnswerReader(name, options, advice=_PATH_ADVICE)
        self.info = ModelInfo(
            name,
            options.labels,
            shape=self._body.template.shape if self._body.template else None,
            remote=True,
            settings={
                "kind": "server",
                **self.client.settings,
                "answer_path": options.answer_path,
            },
            multi_label=options.multi_label,
            chunk=self.batch_size * options.concurrency * _BATCHES_A_SLOT,
        )

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        size = self.batch_size
        batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        bodies = list(map(self._body.of, batches))
        for index, predictions in self.client.post_all(bodies, partial(self._read, batches)):
            yield enumerate(predictions, index * size)

    def _read(
        self, batches: Sequence[Sequence[ModelInput]], index: int, response: Any
    ) -> list[Prediction]:
        inputs = batches[index]
        reply = self.client.json_of(response, _BODY_ADVICE)
        if (safe := self.client.hide_in_reply(response.text)) != response.text:
            # A reply that repeats a key would put it in an error, or in the cache as a label.
            with suppress(ValueError):
                reply = json.loads(safe)
        error = reply.get("error") if isinstance(reply, Mapping) else None
        if error and isinstance(error, str | Mapping):
            raise Failure(f"answered with an error: {self.client.excerpt(safe)}")
        answers = self._path.search(reply) if self._path else _unwrapped(reply)
        if self._path and (answers is None or (answers == [] and not self.info.multi_label)):
            raise ModelError(
                f"--answer-path finds nothing in the reply of {self.info.name}: "
                f"{self.client.excerpt(safe)}"
            )
        if len(inputs) == 1 and not self._is_list_of_one_answer(answers):
            answers = [answers]
        try:
            return self._reader.read(inputs, answers)
        except ModelError as problem:
            problem.args = (self.client.hide(str(problem)),)
            raise

    def _is_list_of_one_answer(self, answers: Any) -> bool:
        """Many servers answer one text with no list around the answer."""
        if isinstance(answers, Mapping) and self._body.takes_a_list:  # A list for each label.
            return all(isinstance(one, list) and len(one) == 1 for one in answers.values())
        return isinstance(answers, list) and len(answers) == 1


class RequestBody:
    """A list whose one item holds `{text}` gets that item for each text of a batch."""

    def __init__(self, given: Mapping[str, object] | list[object] | None) -> None:
        self.template: PromptTemplate | None = None
        self.form: Any = given
        self.takes_a_list = True
        if _has_place(given):
            places = " ".join(_strings(given))
            self.template = PromptTemplate(places, "--request-body", "text", ("target", "second"))
            self.takes_a_list = _repeats(given)
        elif isinstance(given, list) or "inputs" in (given or {}):
            raise InputError(
                '--request-body needs {text} where a text goes: {"inputs": ["{text}"]}.'
            )
        else:
            self.form = {key: x for key, x in (given or {}).items() if x is not None}

    def of(self, inputs: Sequence[ModelInput]) -> object:
        if self.template is None:
            texts = [encodable(x) if isinstance(x, str) else [*map(encodable, x)] for x in inputs]
            return {"inputs": texts, **self.form}
        return _filled(self.form, list(map(self.template.values, inputs)))


def _filled(form: Any, rows: list[dict[str, str]]) -> Any:
    if isinstance(form, str):
        return PLACE.sub(lambda match: encodable(rows[0][match[1]]), form)
    if isinstance(form, Mapping):
        return {key: _filled(value, rows) for key, value in form.items()}
    if _is_repeated(form):
        return [_filled(form[0], [row]) for row in rows]
    return [_filled(part, rows) for part in form] if isinstance(form, list) else form


def _is_repeated(form: Any) -> bool:
    """In `[{"data": ["{text}"]}]` the inner list is, but in `[["{text}"]]` the outer one."""
    if not (isinstance(form, list) and len(form) == 1 and _has_place(form)):
        return False
    return not (isinstance(form[0], Mapping) and _repeats(form[0]))


def _repeats(form: Any) -> bool:
    """Whether every place is in a repeated list."""
    if isinstance(form, str):
        return not _has_place(form)
    return _is_repeated(form) or all(map(_repeats, _parts(form)))


def _parts(form: Any) -> Iterable[Any]:
    return form.values() if isinstance(form, Mapping) else form if isinstance(form, list) else ()


def _strings(form: Any) -> list[str]:
    return [form] if isinstance(form, str) else [s for part in _parts(form) for s in _strings(part)]


def _has_place(form: Any) -> bool:
    return any(map(PLACE.search, _strings(form)))


def _unwrapped(reply: Any) -> Any:
    """The answers of `{"predictions": [...]}`, as MLflow and KServe reply, or of a lone field."""
    if not isinstance(reply, Mapping):
        return reply
    if len(reply) == 1:
        ((key, inner),) = reply.items()
        # Numbers under any other name are the scores of a label of that name.
        is_a_label = key not in _ANSWER_FIELDS
        if isinstance(inner, list) and not (is_a_label and inner and isinstance(inner[0], float)):
            return inner
    return reply.get("predictions", reply)


def _compiled(path: str | None) -> Any:
    if path is None:
        return None
    import jmespath

    # `.results.0` and `$.results.*.label` are how other tools write a path.
    expression = re.sub(r"(?:^|\.)(\d+|\*)(?=\.|$)", r"[\1]", path.lstrip("$."))
    try:
        return jmespath.compile(expression or "@")
    except ValueError as error:
        raise InputError(f"--answer-path is no JMESPath expression: {error}") from error
