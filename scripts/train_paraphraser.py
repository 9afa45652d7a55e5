"""Trains the model behind the attack `rewrite`, and puts its weights in models/paraphraser/.

    python scripts/train_paraphraser.py DATA

DATA holds people/perspectrum_train.csv and people/perspectrum_dev.csv. Run it again to resume.
"""

from __future__ import annotations

import argparse
import csv
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, permutations
from pathlib import Path
from random import Random
from typing import Any

import peft
import peft.helpers
import torch
import transformers
from nltk.stem import PorterStemmer
from transformers.trainer_utils import get_last_checkpoint

from robuststance.attacks.rewriting.equivalents import content_words, marked
from robuststance.attacks.rewriting.writers import PROMPT

ROOT = Path(__file__).resolve().parents[1]
MODEL = ROOT / "models" / "paraphraser"
# The base's activation in one operation, and the attention that is fastest in bf16 on a CPU.
QUICKER = {"dense_act_fn": "gelu_pytorch_tanh", "attn_implementation": "eager"}

Pair = tuple[str, str]
stem = cache(PorterStemmer().stem)


def replaced(source: str, target: str) -> list[str]:
    """The source's words of which the target has no form."""
    stems = set(map(stem, content_words(target)))
    return [word for word in content_words(source) if stem(word) not in stems]


def is_close(pair: Pair, limits: Mapping[str, int]) -> bool:
    """Pairs that add or drop much teach the model to do so."""
    lost, added = len(replaced(*pair)), len(replaced(*reversed(pair)))
    is_short = max(len(text.split()) for text in pair) <= limits["longest-words"]
    return is_short and 0 < lost <= limits["most-replaced"] and abs(lost - added) <= 1


def model_written() -> Iterator[list[Pair]]:
    for path in sorted((ROOT / "scripts" / "paraphrases").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            yield list(permutations(line.split(" | "), 2))


def crowd_written(data: Path) -> Iterator[list[Pair]]:
    """Those whose texts the benchmark does not use."""

    def pairs(split: str) -> Iterator[Pair]:
        with (data / "people" / f"perspectrum_{split}.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                yield " ".join(row["original"].split()), " ".join(row["variant"].split())

    held_out = {text for pair in pairs("dev") for text in pair}
    return ([pair] for pair in pairs("train") if held_out.isdisjoint(pair))


def training_pairs(data: Path, recipe: Mapping[str, Any]) -> Iterator[Pair]:
    limits, rng = recipe["pairs"], Random(recipe["seed"])
    for group in chain(model_written(), crowd_written(data)):
        close = [pair for pair in rng.sample(group, len(group)) if is_close(pair, limits)]
        by_target = {target: (source, target) for source, target in close}
        yield from list(by_target.values())[: limits["per-line"]]


def examples(pairs: list[Pair], tokenizer: Any) -> list[dict[str, list[int]]]:
    encoded = (
        tokenizer(PROMPT.format(marked(source, replaced(source, target))), text_target=target)
        for source, target in pairs
    )
    return [dict(one) for one in encoded if tokenizer.unk_token_id not in one["labels"]]


def train(pairs: list[Pair], recipe: Mapping[str, Any], work: Path) -> Any:
    transformers.set_seed(recipe["seed"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(recipe["base"])
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        recipe["base"], dtype=torch.bfloat16, dropout_rate=0.0, **QUICKER
    ).to(torch.bfloat16)
    lora = peft.LoraConfig(task_type="SEQ_2_SEQ_LM", **recipe["lora"])
    model = peft.get_peft_model(base, lora)
    settings = transformers.TrainingArguments(
        str(work),
        per_device_train_batch_size=recipe["batch-size"],
        learning_rate=recipe["learning-rate"],
        num_train_epochs=recipe["epochs"],
        seed=recipe["seed"],
        warmup_steps=20,
        optim="adamw_torch_fused",
        bf16=True,
        use_cpu=not torch.cuda.is_available(),
        train_sampling_strategy="group_by_length",
        logging_steps=20,
        save_steps=25,
        save_total_limit=2,
    )
    rows = examples(pairs, tokenizer)
    print(f"Training on {len(rows):,} pairs.")
    collator = transformers.DataCollatorForSeq2Seq(tokenizer, pad_to_multiple_of=4)
    trainer = transformers.Trainer(model, settings, collator, rows)
    with peft.helpers.disable_input_dtype_casting(model):
        trainer.train(get_last_checkpoint(work) if work.is_dir() else None)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/models/paraphraser"))
    given = parser.parse_args()
    recipe = tomllib.loads((MODEL / "recipe.toml").read_text(encoding="utf-8"))
    pairs = list(training_pairs(given.data, recipe))
    model = train(pairs, recipe, given.work)
    model.to(torch.bfloat16).save_pretrained(given.work / "final")
    for name in "adapter_config.json", "adapter_model.safetensors":
        (MODEL / name).write_bytes((given.work / "final" / name).read_bytes())
    print(f"Wrote {MODEL}. Bring its card up to date with benchmarks/realism.py.")


if __name__ == "__main__":
    main()
