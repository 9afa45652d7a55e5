"""The model under training: loading it, choosing what learns, and saving it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers.utils import find_adapter_config_file

from robuststance.classifiers.reference import find_reference
from robuststance.classifiers.weights import quietly
from robuststance.core import InputError
from robuststance.training.folder import recorded_labels
from robuststance.training.settings import Settings
from robuststance.training.shortcuts import first_token_only

_LAYER = re.compile(r"\.(?:layer|layers|h)\.(\d+)\.")


class Network:
    """A classifier made from `settings.base`: a pretrained encoder, a classifier or an adapter.

    `model` is the transformers model, with any adapter inside it. A base that already has these
    labels keeps its order of them, so read the order from `labels`.
    """

    def __init__(self, settings: Settings, labels: Sequence[str]) -> None:
        self._settings = settings
        self._adapter: PeftModel | None = None
        transformers.set_seed(settings.seed % 2**32)
        with _loading(settings.base):
            self._load(list(labels))
        self.labels = [self.model.config.id2label[index] for index in range(len(labels))]
        self._learnable = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        if settings.dropout is not None:
            for module in self.model.modules():
                if isinstance(module, nn.Dropout):
                    module.p = settings.dropout

    def _load(self, labels: list[str]) -> None:
        source, lora = self._settings.base, self._settings.lora
        source = str(find_reference(source) or source)
        source = str(Path(source).resolve()) if Path(source).is_dir() else source
        is_adapter = find_adapter_config_file(source) is not None
        self.base = source
        if is_adapter:
            self.base = PeftConfig.from_pretrained(source).base_model_name_or_path
        config = self._pretrained("AutoConfig", self.base)
        known = recorded_labels(source) or [config.id2label[n] for n in range(config.num_labels)]
        config.id2label = dict(enumerate(known if set(known) == set(labels) else labels))
        config.label2id = {name: index for index, name in config.id2label.items()}
        config.problem_type = "single_label_classification"
        own_tokenizer = (Path(source) / "tokenizer_config.json").exists()
        self.tokenizer = self._pretrained("AutoTokenizer", source if own_tokenizer else self.base)
        _fit_tokenizer(self.tokenizer, config, self._settings)
        self.model, report = self._pretrained(
            "AutoModelForSequenceClassification",
            self.base,
            config=config,
            dtype=torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        if is_adapter:
            self._adapter = PeftModel.from_pretrained(self.model, source, is_trainable=True)
            if not lora:
                self.model = self._adapter.merge_and_unload().requires_grad_()
                self._adapter = None
        elif lora:
            lora_config = _lora_config(self.model, report["missing_keys"], self._settings.lora_rank)
            self._adapter = get_peft_model(self.model, lora_config)

    def _pretrained(self, auto_class: str, source: str, **options: Any) -> Any:
        return getattr(transformers, auto_class).from_pretrained(
            source, trust_remote_code=self._settings.trust_remote_code, **options
        )

    def masked_language_model(self) -> Any:
        """The base's masked-language-model head, on this network's own encoder."""
        with _loading(f"{self.base} as a masked language model"):
            model, report = self._pretrained(
                "AutoModelForMaskedLM", self.base, dtype=torch.float32, output_loading_info=True
            )
        if report["missing_keys"] or self.tokenizer.mask_token_id is None:
            raise InputError(
                f"{self.base} has no trained masked-language-model head, which the contrastive "
                "stage needs. Use another --base, or --strategy baseline."
            )
        model.requires_grad_(self._adapter is None)
        setattr(model, model.base_model_prefix, self.model.base_model)
        model.tie_weights()
        return model

    def logits(self, batch: Mapping[str, Tensor]) -> Tensor:
        with first_token_only(self.model):
            return self.model(**batch).logits.float()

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


def _lora_config(model: Any, untrained: Sequence[str], rank: int) -> LoraConfig:
    """Adapts each linear layer of the encoder; the head, and a new pooler, are trained whole."""
    prefix = model.base_model_prefix
    whole = [
        name for name, part in model.named_children() if name != prefix and [*part.parameters()]
    ]
    if any(".pooler." in name for name in untrained):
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


def _fit_tokenizer(tokenizer: Any, config: Any, settings: Settings) -> None:
    """Changes are made on the tokenizer, so that the saved one encodes as training did."""
    if 2 * len(tokenizer) < config.vocab_size:
        raise InputError(f"{settings.base} has no tokenizer files. Save its tokenizer beside it.")
    if tokenizer.pad_token_id is None:
        raise InputError(f"{settings.base} has no padding token. Use an encoder as --base.")
    limit = getattr(config, "max_position_embeddings", -1)
    if "roberta" in config.model_type or config.model_type in ("camembert", "mpnet"):
        limit -= config.pad_token_id + 1  # Their positions are counted from the padding's id.
    if 0 < limit < settings.max_length:
        raise InputError(f"{settings.base} reads at most {limit} tokens. Lower --max-length.")
    tokenizer.model_max_length = settings.max_length
    # ALBERT's tokenizer leaves out the segment ids that its model was trained with.
    segments = getattr(config, "type_vocab_size", 0) > 1 or config.model_type == "xlnet"
    names = ["input_ids", "attention_mask", *["token_type_ids"] * segments]
    tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = names


@contextmanager
def _loading(what: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except InputError:
        raise
    except Exception as error:  # Each file's reader has errors of its own.
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{what} runs code of its own. Read that code, then give --trust-remote-code."
            ) from error
        raise InputError(f"Cannot load {what}: {str(error).strip()[:400]}") from error
