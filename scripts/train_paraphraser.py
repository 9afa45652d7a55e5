"""Trains the model behind the attack `rewrite`, and puts its weights in models/paraphraser/.

    python scripts/train_paraphraser.py DATA

DATA holds people/perspectrum_train.csv and people/perspectrum_dev.csv. Run it again to resume.
"""

from __future__ import annotations

import argparse
import csv
import tomllib
from collections.abc import Iterator, Mapping
from itertools import permutations
from pathlib import Path
from random import Random
from typing import Any

import peft
import peft.helpers
import torch
import transformers
from rapidfuzz.distance import Levenshtein
from transformers.trainer_utils import get_last_checkpoint

from robuststance.attacks.rewriting.writers import PROMPT
from robuststance.text.words import ALPHANUMERIC

ROOT = Path(__file__).resolve().parents[1]
MODEL = ROOT / "models" / "paraphraser"

Pair = tuple[str, str]


def change(pair: Pair) -> float:
    return Levenshtein.normalized_distance(*(ALPHANUMERIC.findall(text.lower()) for text in pair))


def model_written(recipe: Mapping[str, Any], rng: Random) -> Iterator[Pair]:
    """Each text of a line is a target before any is one twice."""
    for path in sorted((ROOT / "scripts" / "paraphrases").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            pairs = permutations(line.split(" | "), 2)
            far = [pair for pair in pairs if change(pair) >= recipe["least-change"]]
            rng.shuffle(far)
            first = list({target: (source, target) for source, target in far}.values())
            yield from [*first, *(pair for pair in far if pair not in first)][: recipe["per-line"]]


def crowd_written(data: Path, recipe: Mapping[str, Any]) -> Iterator[Pair]:
    """Those that add and drop little, and whose texts the benchmark does not use."""

    def pairs(split: str) -> list[Pair]:
        with (data / "people" / f"perspectrum_{split}.csv").open(encoding="utf-8") as file:
            return [(row["original"], row["variant"]) for row in csv.DictReader(file)]

    held_out = {text for pair in pairs("dev") for text in pair}
    for pair in pairs("train"):
        shorter, longer = sorted(len(text.split()) for text in pair)
        is_close = recipe["least-change"] <= change(pair) <= 0.7 and longer <= 1.3 * shorter
        if is_close and held_out.isdisjoint(pair):
            yield " ".join(pair[0].split()), " ".join(pair[1].split())


def examples(data: Path, recipe: Mapping[str, Any], tokenizer: Any) -> list[dict[str, list[int]]]:
    limits = recipe["pairs"]
    pairs = [*model_written(limits, Random(recipe["seed"])), *crowd_written(data, limits)]
    pairs = [p for p in pairs if max(len(text.split()) for text in p) <= limits["longest-words"]]
    encoded = (tokenizer(PROMPT.format(source), text_target=target) for source, target in pairs)
    return [dict(one) for one in encoded if tokenizer.unk_token_id not in one["labels"]]


def train(data: Path, recipe: Mapping[str, Any], work: Path) -> Any:
    transformers.set_seed(recipe["seed"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(recipe["base"])
    # The same activation as the base's, in one operation.
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        recipe["base"], dtype=torch.bfloat16, dropout_rate=0.0, dense_act_fn="gelu_pytorch_tanh"
    ).to(torch.bfloat16)
    rank, layers = recipe["lora-rank"], recipe["lora-layers"]
    lora = peft.LoraConfig(
        task_type="SEQ_2_SEQ_LM", r=rank, lora_alpha=2 * rank, target_modules=layers
    )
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
    rows = examples(data, recipe, tokenizer)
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
    model = train(given.data, recipe, given.work)
    model.to(torch.bfloat16).save_pretrained(given.work / "final")
    for name in "adapter_config.json", "adapter_model.safetensors":
        (MODEL / name).write_bytes((given.work / "final" / name).read_bytes())
    print(f"Wrote {MODEL}. Bring its card up to date with benchmarks/realism.py.")


if __name__ == "__main__":
    main()
