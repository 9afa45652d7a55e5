"""The functions' keywords as types. scripts/write_keywords.py writes this file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from robuststance.classifiers.options import Precision
from robuststance.core import Task
from robuststance.files import StrPath


class _Columns(TypedDict, total=False):
    text: str | None
    label: str | None
    target: str | None
    target_text: str | None
    second: str | None
    multi_label: bool
    drop_label: str | Sequence[str]
    keep_label: str | Sequence[str]
    encoding: str | None
    delimiter: str | None


class _Model(TypedDict, total=False):
    name: str | None
    labels: Sequence[object] | Mapping[Any, Any] | None
    precision: Precision
    device: str
    trust_remote_code: bool
    max_length: int | None
    batch_size: int | None
    keep_special_tokens: bool
    normalize: bool
    cache: bool
    cache_key: str | None
    zero_shot: str | None
    prompt: str | None
    endpoint: str | None
    api_key_env: str | None
    header_env: Mapping[str, str] | Sequence[str]
    request_body: Mapping[str, object] | list[object] | None
    answer_path: str | None
    concurrency: int
    timeout: float
    retries: int
    max_requests: int | None


class _Training(_Columns, total=False):
    lora: bool
    lora_rank: int
    epochs: int
    batch_size: int
    accumulate: int
    learning_rate: float | None
    freeze_layers: int
    dropout: float | None
    max_length: int
    keep: Literal["best", "last"]
    seed: int
    precision: Literal["auto", "fp32", "bf16"]
    trust_remote_code: bool
    margin: float


class ModelKeywords(_Model, total=False):
    multi_label: bool
    language: str | tuple[str, ...] | None


class PerturbKeywords(_Columns, total=False):
    by: str | Sequence[str]
    split: str | None
    label_file: StrPath | None
    no_labels: bool
    sample: int | None
    limit: int | None
    train: object
    suite: StrPath | None
    task: Task | None
    language: StrPath | None
    protect: str | Sequence[str]
    opposite: str | Sequence[str | tuple[str, str]] | Mapping[str, str]
    checks: Any
    judge: object
    window: int | None
    seed: int
    draws: int
    variants: object
    only: str | Sequence[str]


class ScoreKeywords(TypedDict, total=False):
    max_flip_rate: float | str | None
    min_resilience: float | None
    gate: StrPath | None
    baseline: object
    html: StrPath | None
    markdown: StrPath | None
    junit: StrPath | None
    out: StrPath | None


class EvaluateKeywords(PerturbKeywords, _Model, ScoreKeywords, total=False):
    label_map: str | Mapping[Any, Any] | None
    threshold: float | str | Mapping[Any, float] | None
    positive: str | Sequence[str]
    partial: bool
    within: float | None
    workers: int | None
    scheduler: str | None


class StanceKeywords(_Training, total=False):
    base: str
    strategy: Literal["baseline", "random", "random2", "hard", "hard-easy"]
    contrastive_epochs: int
    contrastive_batch_size: int
    contrastive_learning_rate: float | None
    contrastive_freeze_layers: int
    contrastive_no_target: bool


class S3CKeywords(_Training, total=False):
    base: str
    symmetric: bool


class HardenKeywords(_Training, total=False):
    epoch_rows: int | None
    positives: int
    negatives: int
    noisy: int
    character_noise: float
    subword_dropout: float
    normalize: bool
    consistency: float
    contrastive: float
    suite: StrPath | None
    attacks: Any
    task: Task | None
    protect: str | Sequence[str]
    opposite: str | Sequence[str | tuple[str, str]] | Mapping[str, str]
    checks: Any
    window: int | None
