"""Writes the files of a release, which later versions must still read.

Copy a release's `mine.py`, `suite.toml` and `gate.toml` into a new folder, and run this there with
the release to be pinned installed. Add `keywords.json`: each function's keywords with their
defaults. The files of an earlier release are never written again.
"""

import csv
import json
import sys
from pathlib import Path

from click.testing import CliRunner

import robuststance
from robuststance.cli.main import main

TESTS = Path(__file__).resolve().parent.parent
ROWS = 32
ATTACKS = ["swap:words=2", "tautology", "synonym", "negation", "search"]


def run(command):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code in (0, 1), result.output
    return result.stdout


def write_csv(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def record_runs():
    reviews = read_csv(TESTS.parent / "examples" / "reviews.csv")[:ROWS]
    halves = ("first", "second")
    write_csv("reviews.csv", [r | {"half": halves[2 * i // ROWS]} for i, r in enumerate(reviews)])
    attacks = " ".join(f"-a {attack}" for attack in ATTACKS)
    run(f"attack mine.py:steady reviews.csv {attacks} --by half --out steady")
    run("attack mine.py:fragile reviews.csv --baseline steady --by half --out fragile")
    run("audit steady --sample 4 --export sheet.csv")
    # Made-up verdicts: only their form matters.
    verdicts = ["same"] * 5 + ["opposite", "broken"]
    sheet = read_csv("sheet.csv")
    write_csv("sheet.csv", [r | {"verdict": verdicts[i % 7]} for i, r in enumerate(sheet)])
    run("audit steady --import sheet.csv")
    Path("comparison.json").write_text(run("compare steady fragile --json"), encoding="utf-8")
    run("gate --init steady --gate starter.toml")
    run("perturb reviews.csv --suite suite.toml --limit 12 --out variants.jsonl")
    scored = run("attack mine.py:steady reviews.csv --limit 12 --variants variants.jsonl --json")
    Path("variants.run.json").write_text(scored, encoding="utf-8")


def save_base(folder, texts):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
    from transformers import BertConfig, BertForMaskedLM, PreTrainedTokenizerFast

    special = {f"{name}_token": f"[{name.upper()}]" for name in "pad unk cls sep mask".split()}
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.WordLevelTrainer(special_tokens=list(special.values()))
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=8,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=104,
        initializer_range=0.3,
    )
    BertForMaskedLM(config).save_pretrained(folder)


def record_models():
    rows = read_csv(TESTS.parent / "examples" / "stance.csv")[:16]
    write_csv("stance.csv", rows)
    save_base("base", [f"{row['target']} {row['text']}" for row in rows])
    fp32 = "--precision fp32"
    run(f"train stance stance.csv --base base --out trained --epochs 30 --learning-rate .02 {fp32}")
    attacks = "-a spelling -a negation"
    run(f"harden trained stance.csv --dev stance.csv --dev-rows 4 --out hardened {attacks} {fp32}")
    run(f"train stance stance.csv --base base --out adapter --lora --lora-rank 2 {fp32}")
    for path in Path().glob("*/*.json"):
        # A base model is recorded by its absolute path, which no other machine has.
        if f"{Path.cwd()}/" in (text := path.read_text(encoding="utf-8")):
            path.write_text(text.replace(f"{Path.cwd()}/", ""), encoding="utf-8")
    answers = {}
    for name in ("trained", "hardened", "adapter"):
        model = robuststance.load_model(name, precision="fp32", cache=False)
        predictions = model([(row["target"], row["text"]) for row in rows[:4]])
        answers[name] = [dict(prediction.probabilities) for prediction in predictions]
    Path("answers.json").write_text(json.dumps(answers, indent=1) + "\n")


def record_interface():
    sys.path.append(str(TESTS))
    from release_interface import PARTS

    listed = {part.__name__: list(dict.fromkeys(part())) for part in PARTS}
    Path("interface.json").write_text(json.dumps(listed, indent=1) + "\n")


if __name__ == "__main__":
    record_interface()
    record_runs()
    record_models()
