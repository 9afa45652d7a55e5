"""Trains the part-of-speech tagger in attacks/en/ on the MASC tagged corpus (four CPU minutes).

python scripts/train_tagger.py masc_tagged.zip
"""

import argparse
import gzip
import json
import random
import zipfile
from pathlib import Path

from nltk.tag.perceptron import PerceptronTagger

from robuststance.text.english.tagging import STRAIGHT_QUOTES, TAGGER_FILE

Sentence = list[tuple[str, str]]

PENN_TAGS = frozenset(
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB . , : ( ) '' # $".split()
)
# The corpus was tagged by a program, which gets these wrong nearly every time.
RIGHT_TAGS = {'"': "''", "i": "PRP", "cannot": "MD", "-": ":", "...": ":", "n't": "RB"}
HELD_OUT_SHARE = 0.05
LOWER_CASED_SHARE = 0.25  # Tweets and many benchmark files have no capitals.
SMALLEST_WEIGHT = 0.1  # Smaller ones are a large part of the file and decide next to nothing.


def read_sentences(corpus: Path) -> list[Sentence]:
    sentences = []
    with zipfile.ZipFile(corpus) as archive:
        for name in sorted(archive.namelist()):
            if name.count("/") < 2 or not name.endswith(".txt"):
                continue
            text = archive.read(name).decode(errors="replace").translate(STRAIGHT_QUOTES)
            for line in text.splitlines():
                pairs = (token.rpartition("_") for token in line.split())
                sentence = [(word, RIGHT_TAGS.get(word, tag)) for word, _, tag in pairs]
                if sentence and all(word and tag in PENN_TAGS for word, tag in sentence):
                    sentences.append(sentence)
    return sentences


def lower_cased(sentence: Sentence) -> Sentence:
    return [(word.lower(), tag) for word, tag in sentence]


def train(sentences: list[Sentence]) -> PerceptronTagger:
    """A tagger whose weights are whole thousandths, so that their sums are exact."""
    without_capitals = map(lower_cased, sentences[: int(len(sentences) * LOWER_CASED_SHARE)])
    tagger = PerceptronTagger(load=False)
    tagger.train([*without_capitals, *sentences])
    tagger.model.weights = {
        feature: {tag: round(w * 1000) for tag, w in weights.items() if abs(w) >= SMALLEST_WEIGHT}
        for feature, weights in tagger.model.weights.items()
    }
    return tagger


def save(tagger: PerceptronTagger) -> None:
    """In the form that `PerceptronTagger.decode_json_obj` takes."""
    weights = {feature: by_tag for feature, by_tag in tagger.model.weights.items() if by_tag}
    model = weights, tagger.tagdict, sorted(tagger.classes)
    content = json.dumps(model, sort_keys=True, separators=(",", ":")).encode()
    TAGGER_FILE.write_bytes(gzip.compress(content, mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the part-of-speech tagger.")
    parser.add_argument("corpus", type=Path, help="NLTK's masc_tagged.zip")
    sentences = read_sentences(parser.parse_args().corpus)
    random.seed(0)  # NLTK shuffles with the global generator.
    random.shuffle(sentences)
    cut = int(len(sentences) * HELD_OUT_SHARE)
    held_out = sentences[:cut]
    tagger = train(sentences[cut:])
    save(tagger)
    print(f"held-out tokens: {sum(map(len, held_out))}")
    print(f"accuracy: {tagger.accuracy(held_out):.4f}")
    print(f"accuracy in lower case: {tagger.accuracy(list(map(lower_cased, held_out))):.4f}")


if __name__ == "__main__":
    main()
