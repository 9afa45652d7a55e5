"""How a classifier is loaded and asked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal, get_args

from robuststance.core import InputError, check_least, option
from robuststance.files import parse_json

Precision = Literal["auto", "fp32", "bf16"]

_VARIABLE = r"[A-Z_][A-Z0-9_]*"
_SERVERS = "Language models and servers"


def _json(text: str) -> object:
    try:
        body = parse_json(text)
    except ValueError as error:
        raise InputError(f"it is not JSON: {error}.") from error
    if not isinstance(body, dict | list):
        raise InputError('it must be a JSON object, such as {"max_tokens": 200}.')
    return body


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    heading: ClassVar[str] = "The model"

    name: str | None = option(None, "The model's name in reports.", "NAME")
    labels: tuple[str, ...] | None = option(
        None,
        "Names of the model's outputs in order, or the answers a template chooses from.",
        "A,B,...",
        names=("--classes",),
        # As a string, `labels` would be taken for the pairs of --labels.
        parse=lambda text: tuple(text.split(",")),
    )
    precision: Precision = option(
        "auto", "auto uses bf16 where it is fast. Close calls are decided again in fp32."
    )
    device: str = option("auto", "auto, cpu, cuda, cuda:N or mps.", "D")
    trust_remote_code: bool = option(
        False, "Run code that comes with the model, as a .joblib file does."
    )
    max_length: int | None = option(None, "Read no more of an input.", "TOKENS", least=4)
    batch_size: int | None = option(
        None, "The most texts in a call, a batch or a request (32 for a server).", "N", least=1
    )
    keep_special_tokens: bool = option(
        False, "Read [SEP], [E1] and the like in a text as the model's own tokens."
    )
    normalize: bool = option(
        False, "Undo disguised words and clear typos before the model reads a text."
    )
    cache: bool = option(True, "Keep predictions for later runs (the default).")
    cache_key: str | None = option(
        None,
        "Cache a function, estimator or server under this name. Change it when the model changes.",
        "NAME",
    )
    zero_shot: str | None = option(
        None,
        "Use an NLI model with this hypothesis, which has {label} and may have {target}.",
        "TEMPLATE",
    )
    prompt: str | None = option(
        None,
        "Ask a language model. Has {text}, and may have {target}, {second} and {labels}.",
        "TEMPLATE",
        heading=_SERVERS,
    )
    endpoint: str | None = option(
        None,
        "An OpenAI-compatible server to send --prompt to; MODEL is then its model's name.",
        "URL",
        heading=_SERVERS,
    )
    api_key_env: str | None = option(
        None,
        "The environment variable that holds the bearer token. Only OpenAI gets one unasked.",
        "VARIABLE",
        heading=_SERVERS,
    )
    header_env: Mapping[str, str] | Sequence[str] = option(
        (),
        "Send a header whose value is in this environment variable. Repeatable.",
        "HEADER=VARIABLE",
        multiple=True,
        heading=_SERVERS,
    )
    request_body: Mapping[str, object] | list[object] | None = option(
        None,
        "Fields to add to each request (null takes one out) or, with {text}, a server's body.",
        "JSON",
        parse=_json,
        heading=_SERVERS,
    )
    answer_path: str | None = option(
        None,
        "Where the answers are in a server's reply, as JMESPath: results[*].intent.",
        "PATH",
        heading=_SERVERS,
    )
    concurrency: int = option(4, "Requests at a time.", "N", least=1, heading=_SERVERS)
    timeout: float = option(
        60,
        "Seconds to wait for a whole reply, or for a cluster's first worker.",
        "SECONDS",
        heading=_SERVERS,
    )
    retries: int = option(5, "Retries of a failed request.", "N", least=0, heading=_SERVERS)
    max_requests: int | None = option(
        None, "Never send more requests, retries included.", "N", least=0, heading=_SERVERS
    )
    multi_label: bool = False
    """Its flag is the data's `--multi-label`."""
    language: str | tuple[str, ...] | None = None
    """The languages that `normalize` reads the texts as; English unless it is given."""
    data_labels: tuple[str, ...] = ()
    """They tell what a lone score stands against, for a model that does not name its labels."""

    def __post_init__(self) -> None:
        if self.labels is not None:
            object.__setattr__(self, "labels", _checked_labels(self.labels, self.multi_label))
        if self.precision not in get_args(Precision):
            raise InputError(f"--precision is auto, fp32 or bf16, not '{self.precision}'.")
        check_least(self)
        if not 0 < self.timeout < float("inf"):
            raise InputError("--timeout must be a number of seconds above 0.")
        if self.cache_key is not None and not self.cache_key.strip():
            raise InputError("--cache-key is empty. Give a name that changes with the model.")
        # Neither value is repeated, in case it is the key.
        if self.api_key_env is not None and not re.fullmatch(_VARIABLE, self.api_key_env):
            raise InputError("--api-key-env is a variable's name in capitals, not the key itself.")
        object.__setattr__(self, "header_env", _checked_headers(self.header_env))
        if self.zero_shot is not None and (self.prompt, self.endpoint) != (None, None):
            raise InputError("--zero-shot goes with neither --prompt nor --endpoint.")

    def for_data(self, labels: Iterable[str], multi_label: bool = False) -> ModelOptions:
        """A zero-shot or language model that has no answers to choose from gets these labels."""
        labels = tuple(labels)
        has_template = (self.zero_shot, self.prompt, self.endpoint) != (None, None, None)
        return replace(
            self,
            labels=self.labels or (labels if has_template and labels else None),
            data_labels=labels,
            multi_label=self.multi_label or multi_label,
        )

    def overridden_by(self, other: ModelOptions) -> ModelOptions:
        """These options, with those that `other` sets away from their defaults."""
        changes: dict[str, Any] = {
            field.name: value
            for field in fields(other)
            if (value := getattr(other, field.name)) != field.default
        }
        return replace(self, **changes)


def label_name(value: object) -> str:
    """A label as data files spell it: `1`, not `1.0`."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _checked_labels(given: Any, multi_label: bool) -> tuple[str, ...]:
    parts = given.split(",") if isinstance(given, str) else given
    labels = tuple(label_name(part).strip() for part in parts)
    if len(labels) < (1 if multi_label else 2) or not all(labels) or len(set(labels)) < len(labels):
        raise InputError(f"--classes needs two or more different names, not {list(labels)}.")
    return labels


def _checked_headers(given: Any) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        given = [f"{header}={variable}" for header, variable in given.items()]
    headers = (given,) if isinstance(given, str) else tuple(given or ())
    if not all(re.fullmatch(rf"[\w-]+={_VARIABLE}", header, re.ASCII) for header in headers):
        raise InputError(
            "--header-env is a header's name and the name, in capitals, of the variable that "
            "holds its value: X-Api-Key=ROUTER_KEY."
        )
    return headers
