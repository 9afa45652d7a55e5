"""A real classifier at a size that trains in a second, and claims that every attack can change."""

import re
import tomllib
from itertools import product

import pytest
from support import ROOT

SUBJECTS = ["The policy", "This reform", "The proposal", "That treaty"]
OBJECTS = ["groups", "students", "workers", "farmers"]
VERBS = {"favor": "helps", "against": "harms"}


def _claims():
    return [
        {"target": "taxes", "text": f"{subject} {verb} {people}.", "label": label}
        for subject, people, (label, verb) in product(SUBJECTS, OBJECTS, VERBS.items())
    ]


@pytest.fixture
def claims():
    return _claims()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    """Gives the folder of a random classifier with these labels, in this order."""
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertForSequenceClassification, PreTrainedTokenizerFast

    banks = (ROOT / "attacks" / "templates").glob("[ct]*.toml")
    texts = [line for path in banks for line in tomllib.loads(path.read_text())["seen"]]
    texts += [row["text"] for row in _claims()] + ["taxes help harm does"]
    special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]"}
    special["sep_token"] = "[SEP]"
    words = [*special.values(), *sorted(set(re.findall(r"\w+", " ".join(texts).lower())))]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))

    def make(*labels):
        folder = tmp_path_factory.mktemp("classifier")
        torch.manual_seed(0)
        config = BertConfig(
            vocab_size=len(words),
            hidden_size=32,
            num_hidden_layers=2,
            num_attention_heads=2,
            intermediate_size=64,
            max_position_embeddings=96,
            initializer_range=0.15,
            id2label=dict(enumerate(labels)),
            label2id={label: index for index, label in enumerate(labels)},
        )
        BertForSequenceClassification(config).save_pretrained(folder)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
        return str(folder)

    return make
