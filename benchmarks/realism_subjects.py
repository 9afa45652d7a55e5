"""The models on which benchmarks/realism.py compares variants: five kinds for each domain."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from measuring import SST2_MODEL
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import robuststance
from robuststance.core import labels_in
from robuststance.data import read_dataset

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
KINDS = "words", "characters", "few-shot", "embeddings", "fine-tuned"

Subject = Callable[[Sequence[str], Sequence[str | None]], list[str]]
"""From texts and their targets to labels."""


class Domain(NamedTuple):
    training_file: str
    reading: dict[str, str]
    shots: int
    """Examples of each class that the few-shot model learns from."""
    fine_tuned: str | None = None
    """A model that exists. Without one, the encoder is fine-tuned on the training file."""


DOMAINS = {
    "flights": Domain("people/atis_train.csv", {}, 10),
    "banking": Domain("intent/banking77/train.csv", {"label": "category"}, 10),
    "sentiment": Domain("sentiment/tweets/val_text.txt", {}, 50, SST2_MODEL),
    "stance": Domain("stance/perspectrum/train.csv", {"target": "claim"}, 100, "stance-baseline"),
}
_STANCES = {"1": "favor", "0": "against"}


@cache
def subject(domain: str, kind: str, data: Path, work: Path) -> Subject:
    """Trained at first use, and kept in `work`."""
    about, kept = DOMAINS[domain], work / f"{domain}-{kind}"
    if kind == "fine-tuned":
        if not about.fine_tuned and not (kept / "robuststance.json").exists():
            settings = {"epochs": 2, "learning_rate": 2e-4, "batch_size": 32, "max_length": 48}
            rows = _training_rows(domain, data)
            robuststance.train_stance(rows, base=ENCODER, out=kept, keep="last", **settings)
        return _transformer(about.fine_tuned or str(kept))
    if not kept.exists():
        work.mkdir(parents=True, exist_ok=True)
        joblib.dump(_fitted(kind, _training_rows(domain, data), about.shots), kept)
    model = joblib.load(kept)
    return lambda texts, _: list(model.predict(_embedded(texts) if kind == "embeddings" else texts))


def _training_rows(domain: str, data: Path) -> pd.DataFrame:
    about = DOMAINS[domain]
    examples = read_dataset(data / about.training_file, **about.reading).examples
    # A few of ATIS's requests have two intents.
    labelled = [(row.text, labels_in(row.label)[0]) for row in examples]
    rows = pd.DataFrame(labelled, columns=["text", "label"])
    return rows.replace({"label": _STANCES}) if domain == "stance" else rows


def _fitted(kind: str, rows: pd.DataFrame, shots: int):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    if kind == "embeddings":
        return LogisticRegression(C=10, max_iter=500).fit(_embedded(rows.text), rows.label)
    if kind == "few-shot":
        rows = rows.sample(frac=1, random_state=0).groupby("label").head(shots)
    features = {"words": words, "characters": characters}.get(kind, make_union(words, characters))
    return make_pipeline(features, LinearSVC(random_state=0)).fit(rows.text, rows.label)


def _transformer(name: str) -> Subject:
    model = robuststance.load_model(name)

    def labels(texts, targets):
        pairs = zip(targets, texts, strict=True)
        inputs = [text if target is None else (target, text) for target, text in pairs]
        return [prediction.label for prediction in model.predict(inputs)]

    return labels


@cache
def _encoder():
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()


def _embedded(texts: Sequence[str]) -> np.ndarray:
    import torch

    (tokenizer, encoder), texts = _encoder(), list(texts)
    vectors = np.empty((len(texts), encoder.config.hidden_size))
    order = np.argsort([len(text) for text in texts])
    for batch in np.array_split(order, -(-len(texts) // 64)):
        inputs = tokenizer(
            [texts[at] for at in batch], padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            summed = (encoder(**inputs)[0] * inputs["attention_mask"][..., None]).sum(1)
        vectors[batch] = torch.nn.functional.normalize(summed).numpy()
    return vectors
