"""Whether the time and memory for reading a file follow its rows, in each format.

python benchmarks/reading.py [--rows 100000] [FORMAT ...]

Each format is read at a tenth of the rows and at all of them, less the cost of a file of ten rows.
"""

import argparse
import csv
import json
import sys
import tempfile
from pathlib import Path

from measuring import EXAMPLES, measure

READ = (
    "import json, sys; from robuststance.data import read_dataset; "
    "print(len(read_dataset(sys.argv[1], **json.loads(sys.argv[2])).examples))"
)


def studio(text, label):
    result = {"from_name": "mood", "type": "choices", "value": {"choices": [label]}}
    return json.dumps({"annotations": [{"result": [result]}], "data": {"text": text}})


# Each has a file name, a start, a row, what stands between rows, an end and keywords.
FORMATS = {
    "csv": ("a.csv", "text,label\n", lambda x, y: f'"{x}",{y}', "\n", "", {}),
    "csv-sample": ("a.csv", "text,label\n", lambda x, y: f'"{x}",{y}', "\n", "", {"sample": 500}),
    "columns": (
        "a.csv",
        "text,a,b,c\n",
        lambda x, y: f'"{x}",{len(x) % 2},{int(y == "positive")},{len(x) % 3 % 2}',
        "\n",
        "",
        {},
    ),
    "doccano": ("a.jsonl", "", lambda x, y: json.dumps({"text": x, "label": [y]}), "\n", "", {}),
    "prodigy": (
        "a.jsonl",
        "",
        lambda x, y: json.dumps({"text": x, "label": y, "answer": "accept"}),
        "\n",
        "",
        {},
    ),
    "label-studio": ("a.json", "[", studio, ",", "]", {}),
    "splits": ("a.json", '{"test":[', lambda *row: json.dumps(row), ",", "]}", {}),
    "fasttext": ("a.txt", "", lambda x, y: f"__label__{y} {x}", "\n", "", {}),
    "label-file": ("a_text.txt", "", lambda x, y: x, "\n", "", {}),
}


def cost(folder, name, rows):
    file, start, row, between, end, keywords = FORMATS[name]
    with (EXAMPLES / "reviews.csv").open(encoding="utf-8", newline="") as stream:
        sample = [(x["text"].replace('"', ""), x["label"]) for x in csv.DictReader(stream)]
    with (
        (folder / file).open("w", encoding="utf-8") as out,
        (folder / "a_labels.txt").open("w") as labels,
    ):
        for number in range(rows):
            text, label = sample[number % len(sample)]
            out.write((between if number else start) + row(f"{text} No. {number}", label))
            labels.write(f"{label}\n")
        out.write(end)
    found = measure([sys.executable, "-c", READ, folder / file, json.dumps(keywords)])
    assert int(found.output) == min(rows, keywords.get("sample", rows))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=FORMATS, help=", ".join(FORMATS))
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    print("| Format | CPU s | Times a tenth's | Peak MB | Times a tenth's |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.formats:
            base, small, large = (
                cost(Path(folder), name, n) for n in (10, options.rows // 10, options.rows)
            )
            time = (large.cpu_seconds - base.cpu_seconds) / (small.cpu_seconds - base.cpu_seconds)
            memory = (large.megabytes - base.megabytes) / max(1, small.megabytes - base.megabytes)
            row = f"{large.cpu_seconds:.1f} | {time:.1f} | {large.megabytes:.0f} | {memory:.1f}"
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
