"""Whether a checkpoint is a classifier, and what its outputs are called."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass
from typing import Any

from robuststance.classifiers.huggingface.checkpoint import Checkpoint, Origin
from robuststance.core import InputError

logger = logging.getLogger("robuststance")

_OTHER_TASK = re.compile(
    r"(For(MaskedLM|CausalLM|ConditionalGeneration|PreTraining|TokenClassification"
    r"|QuestionAnswering|MultipleChoice|ImageClassification)|LMHeadModel)$"
)
_OUTPUT_WEIGHT = re.compile(r"\.(classifier|score|out_proj|logits_proj)\.weight$")
_UNNAMED = re.compile(r"LABEL_\d+")
_FIX = "Give the names in the order of its outputs with --classes."


@dataclass(frozen=True)
class Head:
    labels: tuple[str, ...]
    outputs: int
    """One less than the labels where a single logit scores the second against the first."""
    multi_label: bool = False


def read_head(origin: Origin, given: tuple[str, ...] | None, multi_label: bool = False) -> Head:
    """Refuses what the config shows to be no classifier."""
    outputs = _count_outputs(origin)
    return name_outputs(origin.name, origin.config, origin.record, outputs, given, multi_label)


def name_outputs(
    name: str,
    config: dict[str, Any],
    record: dict[str, Any],
    outputs: int,
    given: tuple[str, ...] | None,
    multi_label: bool,
) -> Head:
    problem = config.get("problem_type")
    if problem == "regression":
        raise InputError(f"{name} has a regression head: it gives a number, not a label.")
    declared = problem == "multi_label_classification" or bool(record.get("multi_label"))
    if multi_label and outputs > 1 and not declared and (problem or record):
        logger.warning(
            "%s was trained to choose one label. It is read as a multi-label model, by the sigmoid "
            "of each logit, so its scores may need a --threshold of their own.",
            name,
        )
    if outputs == 1 and problem is None and not declared:
        logger.warning(
            "%s has one output and does not say what it is. It is read as the log-odds of a "
            "label, which is wrong if the model was trained for regression.",
            name,
        )
    labels = given or tuple(map(str, record.get("labels", ())))
    multi_label = multi_label or (declared and (outputs > 1 or len(labels) == 1))
    count = outputs if multi_label else max(outputs, 2)
    labels = labels or _config_labels(name, config, outputs)[-count:]
    if len(labels) != count:
        source = "--classes" if given else "robuststance.json"
        raise InputError(f"{source} names {len(labels)} labels, but {name} has {count}.")
    if len(set(labels)) < len(labels):
        raise InputError(f"{name} gives two outputs one name: {', '.join(labels)}. {_FIX}")
    return Head(labels, outputs, multi_label)


def relation(label: str) -> str:
    """`entailment`, `contradiction` or `neutral`, for an NLI model's spelling of its label."""
    if label.lower().startswith("entail"):
        return "entailment"
    return "contradiction" if label.lower().startswith("contra") else "neutral"


def no_head(name: str, evidence: str) -> InputError:
    return InputError(
        f"{name} has no trained classification head ({evidence}), so its answers would be random. "
        "Fine-tune it first; a language model can be asked with --prompt."
    )


def _count_outputs(origin: Origin) -> int:
    config = origin.config
    for key, shape in (origin.adapter_shapes or {}).items():
        if _OUTPUT_WEIGHT.search(key):
            return shape[0]
    # An adapter in the old pickle format shows its head only when it is loaded.
    unread = isinstance(origin, Checkpoint) and origin.adapter and origin.adapter_shapes is None
    bare = re.sub(r"[-_]", "", str(config.get("model_type"))) + "model"
    kinds = config.get("architectures") or ()
    if kinds and not unread and all(_OTHER_TASK.search(k) or k.lower() == bare for k in kinds):
        raise no_head(origin.name, f"it is a {kinds[0]}")
    return len(config.get("id2label") or ()) or int(config.get("num_labels") or 2)


def _config_labels(name: str, config: dict[str, Any], outputs: int) -> tuple[str, ...]:
    try:
        by_index = {int(key): str(label) for key, label in (config.get("id2label") or {}).items()}
        by_name = {str(label): int(key) for label, key in (config.get("label2id") or {}).items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name} has a malformed id2label or label2id. {_FIX}") from error
    if all(map(_UNNAMED.fullmatch, by_index.values())):
        by_index = {index: label for label, index in by_name.items()}
    folded = {label.casefold(): index for label, index in by_name.items()}
    if any(by_name.get(n, folded.get(n.casefold(), i)) != i for i, n in by_index.items()):
        raise InputError(
            f"{name} contradicts itself: id2label is {by_index}, but label2id is {by_name}. {_FIX}"
        )
    if len(by_index) != outputs or all(map(_UNNAMED.fullmatch, by_index.values())):
        return tuple(f"LABEL_{index}" for index in range(max(outputs, 2)))
    if sorted(by_index) != list(range(outputs)):
        raise InputError(f"{name} does not number its labels from 0: {by_index}. {_FIX}")
    labels = tuple(by_index[index] for index in range(outputs))
    return labels if outputs > 1 else (f"not {labels[0]}", labels[0])
