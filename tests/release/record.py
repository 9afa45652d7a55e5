"""Writes the files of a release, which later versions must still read.

Run `python ../record.py` in a release's folder, with that release installed. The inputs there
(`mine.py`, `suite.toml`, `gate.toml`, `runs.toml`, `nl`, `vragen.csv`) are written by hand. For a
new release, add a folder and its line in `RECORDERS`. Never record a release with a later one.
"""

import csv
import json
import runpy
import tomllib
from pathlib import Path

from click.testing import CliRunner
from command_line import built_ins, commands

import robuststance
from robuststance.cli.main import main

TESTS = Path(__file__).resolve().parent.parent
ROWS = 32
INTERRUPTED = 130
ATTACKS = ["swap:words=2", "tautology", "synonym", "negation", "search"]


def run(command):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code in (0, 1, INTERRUPTED), result.output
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


def write_test_sets():
    reviews, comments, requests = (
        read_csv(TESTS.parent / "examples" / f"{name}.csv")
        for name in ("reviews", "comments", "requests")
    )
    write_csv("reviews.csv", reviews[:40])
    write_csv("long.csv", [*reviews, *reviews, {"text": "The last row.", "label": "negative"}])
    pairs = zip(comments[:16], comments[30:46], strict=True)
    write_csv("comments.csv", [row for pair in pairs for row in pair])
    topics = [{"text": row["text"], "labels": row["intent"]} for row in requests[:24]]
    for row, other in zip(topics[::3], requests[25:], strict=False):
        if other["intent"] != row["labels"]:
            row["text"] += f" {other['text']}"
            row["labels"] += f",{other['intent']}"
    write_csv("topics.csv", topics)
    products = runpy.run_path("mine.py")["PRODUCTS"]
    rows = [{"text": f"Please replace my {name}.", "label": name} for name in products]
    rows += [{"text": f"Where is the {name}?", "label": name} for name in products[:8]]
    write_csv("products.csv", rows)


def record_kinds_of_run():
    write_test_sets()
    for name, recipe in tomllib.loads(Path("runs.toml").read_text()).items():
        line = "attack mine.py:{model} {data} --limit {rows} {flags} {attacks}".format(**recipe)
        run(f"{line} --out {name}")
    # A language folder is recorded by its absolute path, which is another on every machine.
    dutch = Path("dutch/run.json")
    dutch.write_bytes(dutch.read_bytes().replace(bytes(Path.cwd()), b"/project"))
    flags = "--limit 28 --threshold toxic=0.3 --positive toxic --normalize"
    run(f"attack mine.py:toxicity comments.csv {flags} --baseline only --out normalized")
    Path("comparison.json").write_text(run("compare only normalized --json"), encoding="utf-8")
    flags = "--limit 12 --no-labels --only positive -a swap"
    run(f"attack mine.py:sentiment reviews.csv {flags} --out unlabelled-only")
    topics = "topics.csv --multi-label --limit 8"
    run(f"perturb {topics} -a swap --draws 2 --out variants.jsonl")
    scored = run(f"attack mine.py:topics {topics} --variants variants.jsonl --json")
    Path("variants.run.json").write_text(scored, encoding="utf-8")


def record_commands():
    lines = dict.fromkeys([*commands(), *built_ins()])
    Path("commands.txt").write_text("".join(f"{line}\n" for line in lines))


RECORDERS = {
    "9defce7": [record_commands, record_runs, record_models],
    "137d901": [record_commands, record_kinds_of_run],
}

if __name__ == "__main__":
    for recorder in RECORDERS[Path.cwd().name]:
        recorder()
