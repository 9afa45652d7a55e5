"""A long instruction before each text, against an older robuststance that reads it every time.

    python benchmarks/prompt_prefix.py DATA --against PYTHON [--model MODEL] [--limit ROWS]

PYTHON is an interpreter with version 0.1.0 installed. Loading is left out of both, and neither has
a cache. Exits with 1 if any label differs.
"""

import argparse
import json
import sys
import tempfile

from measuring import measure

from robuststance.data import read_dataset

RULES = """
You sort what people write about films for a cinema's weekly report. Each review is a sentence or
two, copied from a newspaper or a website, and it may lack capitals or punctuation. Decide whether
the writer liked the film. Judge the writer's own opinion, and not the mood of the story: a fine
film about a sad subject is still praised. Praise of the acting, the script, the music or the
pictures counts as liking it, unless the writer says that the whole fails in spite of them.
Complaints about length, dullness, confusion or predictability count against it. Watch for irony,
since a writer who calls a film perfect for curing sleeplessness did not enjoy it. Watch for
negation as well: not bad is mild praise, and hardly a masterpiece is blame. Where a review holds
both praise and blame, go by the part after a word such as but, yet or however. A comparison with
another film tells you something only if the writer says which of the two is better. Ignore the
names of actors and directors, and whatever you may know about the film yourself. Do not let
spelling mistakes, slang, links or strange symbols change your decision. Never explain your
reasoning, never repeat the review, and never answer that you are unsure. If the opinion is faint,
choose the side that it leans towards. Reply with exactly one word, which is either positive or
negative.
"""
PROMPT = " ".join(RULES.split()) + "\n\nReview: {text}"
SCRIPT = """
import json, sys, time, robuststance
name, prompt, texts = json.load(open(sys.argv[1]))
model = robuststance.load_model(name, prompt=prompt, labels=["negative", "positive"], cache=False)
model("A first text, to load the model.")
wall, cpu = time.perf_counter(), time.process_time()
answers = model(texts)
times = time.perf_counter() - wall, time.process_time() - cpu
print(json.dumps([*times, [[one.label, one.probabilities["positive"]] for one in answers]]))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--against", required=True, metavar="PYTHON")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--limit", type=int, default=48)
    arguments = parser.parse_args()
    from transformers import AutoTokenizer

    texts = [row.text for row in read_dataset(arguments.data, limit=arguments.limit).examples]
    tokens = len(AutoTokenizer.from_pretrained(arguments.model)(PROMPT).input_ids)
    with tempfile.NamedTemporaryFile("w") as job:
        json.dump([arguments.model, PROMPT, texts], job)
        job.flush()
        # -P, so that neither takes the package from the working folder.
        old, new = (
            json.loads(measure([python, "-P", "-c", SCRIPT, job.name]).output)
            for python in (arguments.against, sys.executable)
        )
    pairs = list(zip(old[2], new[2], strict=True))
    changed = sum(before[0] != after[0] for before, after in pairs)
    print(f"{len(texts)} texts, an instruction of {tokens} tokens")
    for name, before, after in zip(("seconds", "CPU seconds"), old, new, strict=False):
        print(f"{name}: {before:.1f} before, {after:.1f} now, {before / after:.1f} times as fast")
    moved = max(abs(before[1] - after[1]) for before, after in pairs)
    print(f"{changed} labels changed; no probability moved by more than {moved:.1e}")
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())
