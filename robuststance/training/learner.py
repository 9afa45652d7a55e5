"""The model under training: loading it, choosing what learns, and saving it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from robuststance.classifiers.huggingface.checkpoint import find_checkpoint
from robuststance.classifiers.huggingface.encoding import has_segments, takes_segments
from robuststance.classifiers.huggingface.runtime.positions import narrow_positions
from robuststance.classifiers.huggingface.runtime.weights import (
    load_tokenizer,
    loading,
    position_limit,
    pretrained,
    pretrained_network,
    quietly,
    untrained_weights,
)
from robuststance.classifiers.reference import find_reference
from robuststance.core import Answer, InputError
from robuststance.training.fast_paths import first_token_only
from robuststance.training.settings import TrainingSettings

_LAYER = re.compile(r"\.(?:layer|layers|h)\.(\d+)\.")


class Learner:
    """A classifier made from `settings.base`: a pretrained encoder, a classifier or an adapter.

    `model` is the transformers model, with any adapter inside it. A base that already has these
    labels keeps its order of them, so read the order from `labels`.
    """

    def __init__(
        self, settings: TrainingSettings, labels: Sequence[str], multi_label: bool = False
    ) -> None:
        self._settings, self.multi_label = settings, multi_label
        self._adapter: PeftModel | None = None
        transformers.set_seed(settings.seed % 2**32)
        self.checkpoint = find_checkpoint(settings.base, find_reference(settings.base), None)
        with loading(settings.base):
            self._load(list(labels))
        self._fit_tokenizer()
        narrow_positions(self.model)
        self.labels = [self.model.config.id2label[index] for index in range(len(labels))]
        self._learnable = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        if settings.dropout is not None:
            for module in self.model.modules():
                if isinstance(module, nn.Dropout):
                    module.p = settings.dropout

    def _load(self, labels: list[str]) -> None:
        checkpoint, settings = self.checkpoint, self._settings
        config = pretrained(transformers.AutoConfig, checkpoint.base, settings.trust_remote_code)
        known = checkpoint.record.get("labels") or [
            *map(config.id2label.get, range(config.num_labels))
        ]
        config.id2label = dict(enumerate(known if set(known) == set(labels) else labels))
        config.label2id = {name: index for index, name in config.id2label.items()}
        config.problem_type = f"{'multi' if self.multi_label else 'single'}_label_classification"
        self.tokenizer = load_tokenizer(checkpoint, config, settings.trust_remote_code)
        self.model, report = self._network(
            transformers.AutoModelForSequenceClassification,
            config=config,
            ignore_mismatched_sizes=True,
        )
        untrained = untrained_weights(report)
        self._has_new_head = bool(untrained) and not checkpoint.adapter
        if self.multi_label and self._has_new_head:
            # From even odds, the first epochs would go to learning that most labels are absent.
            *_, output = (part for part in self.model.modules() if isinstance(part, nn.Linear))
            if output.bias is not None:
                nn.init.constant_(output.bias, -math.log(len(labels)))
        if adapter := checkpoint.adapter:
            self._adapter = PeftModel.from_pretrained(
                self.model, adapter.path, revision=adapter.commit, is_trainable=True
            )
            if not settings.lora:
                self.model = self._adapter.merge_and_unload().requires_grad_()
                self._adapter = None
        elif settings.lora:
            lora_config = _lora_config(self.model, untrained, settings.lora_rank)
            self._adapter = get_peft_model(self.model, lora_config)

    def _network(self, loader: Any, **options: Any) -> tuple[Any, dict[str, Any]]:
        trust = self._settings.trust_remote_code
        return pretrained_network(loader, self.checkpoint.base, trust, **options)

    def _fit_tokenizer(self) -> None:
        """Changes are made on the tokenizer, so that the saved one encodes as training did."""
        tokenizer, settings, config = self.tokenizer, self._settings, self.model.config.to_dict()
        if tokenizer.pad_token_id is None:
            raise InputError(f"{settings.base} has no padding token. Use an encoder as --base.")
        if 0 < (limit := position_limit(self.model)) < settings.max_length:
            raise InputError(f"{settings.base} reads at most {limit} tokens. Lower --max-length.")
        tokenizer.model_max_length = settings.max_length
        # ALBERT's tokenizer leaves out the segment ids that it was pretrained with. A new
        # classifier is given them, and one that was trained without them goes on without.
        usable = has_segments(config)
        wanted = self._has_new_head or takes_segments(tokenizer, config, self.checkpoint.record)
        self.drops_segments = usable and not wanted
        names = ["input_ids", "attention_mask"]
        if usable and wanted:
            names.append("token_type_ids")
        tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = names

    def masked_language_model(self) -> Any:
        """The base's masked-language-model head, on this learner's own encoder."""
        base = self.checkpoint.base.path
        with loading(f"{base}, as a masked language model,"):
            model, report = self._network(transformers.AutoModelForMaskedLM)
        if report["missing_keys"] or self.tokenizer.mask_token_id is None:
            raise InputError(
                f"{base} has no trained masked-language-model head, which the contrastive "
                "stage needs. Use another --base, or --strategy baseline."
            )
        model.requires_grad_(self._adapter is None)
        setattr(model, model.base_model_prefix, self.model.base_model)
        model.tie_weights()
        return model

    def logits(self, batch: Mapping[str, Tensor]) -> Tensor:
        with first_token_only(self.model):
            return self.model(**batch).logits.float()

    def targets(self, answers: Sequence[Answer]) -> Tensor:
        """A class for each answer or, if multi-label, a row of ones and zeros."""
        if self.multi_label:
            return torch.tensor([[float(x in answer) for x in self.labels] for answer in answers])
        return torch.tensor([self.labels.index(answer) for answer in answers])

    def answers(self, logits: Tensor) -> list[Answer]:
        if self.multi_label:
            return [tuple(sorted(compress(self.labels, row))) for row in (logits >= 0).tolist()]
        return [self.labels[index] for index in logits.argmax(1).tolist()]

    def check_freezable(self, layers: int) -> None:
        count = len({found[1] for name in self._learnable if (found := _LAYER.search(name))})
        if layers > count:
            raise InputError(
                f"Cannot freeze {layers} layers: {self._settings.base} has {count} that can be "
                "frozen one by one."
            )

    def freeze(self, layers: int) -> None:
        """Lets all learn but the lowest layers and, if there are any, the embeddings under them."""
        for name, weight in self._learnable.items():
            found = _LAYER.search(name)
            frozen = int(found[1]) < layers if found else layers > 0 and "embedding" in name
            weight.requires_grad_(not frozen)

    def weights(self) -> dict[str, Tensor]:
        """A copy of all that training can change."""
        return {name: p.detach().to("cpu", copy=True) for name, p in self._learnable.items()}

    def set_weights(self, weights: Mapping[str, Tensor]) -> None:
        with torch.no_grad():
            for name, weight in self._learnable.items():
                weight.copy_(weights[name])

    def round_as_saved(self) -> None:
        """An adapter is stored in half precision, and its scores must be the stored one's."""
        if self._adapter:
            self.set_weights({name: weight.half() for name, weight in self.weights().items()})

    def save(self, folder: Path) -> None:
        with quietly():
            self.tokenizer.save_pretrained(folder)
            if self._adapter is None:
                self.model.save_pretrained(folder)
                return
            # No config.json: transformers would then look for the whole model in this folder.
            self._adapter.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # PEFT's blank form of a model card
        path = folder / "adapter_model.safetensors"
        halved = {name: weight.half() for name, weight in load_file(path).items()}
        save_file(halved, path, metadata={"format": "pt"})


def _lora_config(model: Any, untrained: set[str], rank: int) -> LoraConfig:
    """Adapts each linear layer of the encoder; the head, and a new pooler, are trained whole."""
    prefix = model.base_model_prefix
    parts = (name for name, part in model.named_children() if [*part.parameters()])
    whole = [name for name in parts if name not in (prefix, "pooler")]
    if any("pooler." in name for name in untrained):
        whole.append("pooler")
    adapted = {
        _LAYER.split(name)[-1]
        for name, module in model.base_model.named_modules(prefix=prefix)
        if isinstance(module, nn.Linear | transformers.Conv1D) and ".pooler" not in name
    }
    return LoraConfig(
        task_type="SEQ_CLS",
        r=rank,
        lora_alpha=2 * rank,
        target_modules=sorted(adapted),
        modules_to_save=whole,
    )
