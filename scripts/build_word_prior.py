"""Builds attacks/en/valence.tsv.gz, from which the search guesses which words matter.

    python scripts/build_word_prior.py vader_lexicon.txt

The file is the lexicon of the vaderSentiment package: people's ratings of 7,500 words, from -4 to
4. Two ridge regressions on MiniLM's word embeddings carry the ratings over to the other words of
its vocabulary: one gives the valence, and one the strength, which is the rating without its sign.
No classifier and no test set has a part in it.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from robuststance.text.language import load_language

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# An unrated word is more often neutral than not, but is weak evidence for the sign.
UNRATED_WEIGHT = 0.1


def embeddings():
    table = load_file(hf_hub_download(ENCODER, "model.safetensors"))
    vectors = table["embeddings.word_embeddings.weight"]
    vectors = vectors - vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pieces = Path(hf_hub_download(ENCODER, "vocab.txt")).read_text("utf-8").split("\n")
    rows = [row for row, piece in enumerate(pieces) if piece.isascii() and piece.isalpha()]
    return [pieces[row] for row in rows], vectors[rows]


def ridge(vectors, values, weights):
    mean = np.average(values, weights=weights)
    weighted = (vectors * weights[:, None]).T
    gram = weighted @ vectors + np.eye(vectors.shape[1])
    return vectors @ np.linalg.solve(gram, weighted @ (values - mean)) + mean


def main(lexicon):
    lines = (line.split("\t") for line in lexicon.read_text("utf-8").splitlines())
    rated = {fields[0]: float(fields[1]) for fields in lines}
    words, vectors = embeddings()
    ratings = np.array([rated.get(word, 0) for word in words])
    valences = ridge(vectors, ratings, np.where(ratings, 1, UNRATED_WEIGHT))
    strengths = ridge(vectors, abs(ratings), np.ones(len(words)))
    table = {word: (rating / 2, abs(rating) / 2) for word, rating in rated.items()}
    for word, valence, strength in zip(words, valences, strengths, strict=True):
        own = table.get(word, (valence, strength))
        table[word] = (valence + own[0]) / 2, max((strength + own[1]) / 2, 0)
    english = load_language("en")
    rows = (
        f"{word}\t{round(10 * valence)}\t{round(10 * strength)}\n"
        for word, (valence, strength) in sorted(table.items())
        if english.is_word(word)
    )
    (english.folder / "valence.tsv.gz").write_bytes(gzip.compress("".join(rows).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
