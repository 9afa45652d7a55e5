"""Real architectures at a size that trains in a second, and a task that they can learn."""

import csv
from random import Random

import pytest

FILLER = "the plan a law this tax is seems very quite to me now".split()
CUES = {"favor": "good", "against": "bad", "none": "unclear"}
SPECIAL = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}
VOCABULARY = [*SPECIAL.values(), *FILLER, *CUES.values(), "taxes", "zoos"]
BERT_SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "max_position_embeddings": 160,
    "initializer_range": 0.15,
}
SIZES = {
    "bert": BERT_SIZES,
    "roberta": {**BERT_SIZES, "type_vocab_size": 1},
    "albert": {**BERT_SIZES, "embedding_size": 16},
    "electra": {**BERT_SIZES, "embedding_size": 16},
    "deberta-v2": {
        **BERT_SIZES,
        "pooler_hidden_size": 32,
        "relative_attention": True,
        "position_buckets": 32,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
    },
    "distilbert": {
        "dim": 32,
        "n_layers": 2,
        "n_heads": 2,
        "hidden_dim": 64,
        "initializer_range": 0.15,
    },
    "xlnet": {
        "d_model": 32,
        "n_layer": 2,
        "n_head": 2,
        "d_head": 16,
        "d_inner": 64,
        "initializer_range": 0.15,
    },
}


def save_tokenizer(folder, padding_side):
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    ids = {word: index for index, word in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordLevel(ids, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, padding_side=padding_side, **SPECIAL
    )
    wrapped.save_pretrained(folder)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives the folder of a random model of an architecture, with a language-model head if any."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM

    root = tmp_path_factory.mktemp("tiny")

    def make(kind="bert", head=True):
        folder = root / f"{kind}-{head}"
        if not folder.exists():
            torch.manual_seed(0)
            config = AutoConfig.for_model(
                kind, vocab_size=len(VOCABULARY), pad_token_id=0, **SIZES[kind]
            )
            auto = AutoModelForMaskedLM if head and kind != "xlnet" else AutoModel
            auto.from_config(config).save_pretrained(folder)
            save_tokenizer(folder, "left" if kind == "xlnet" else "right")
        return str(folder)

    return make


@pytest.fixture(scope="session")
def rows():
    """Gives rows whose label is told by one word."""

    def make(count=48, labels=("favor", "against"), seed=0):
        rng = Random(seed)
        made = []
        for index in range(count):
            label = labels[index % len(labels)]
            words = [*rng.choices(FILLER, k=rng.randint(1, 3)), CUES[label]]
            rng.shuffle(words)
            target = rng.choice(["taxes", "zoos"])
            made.append({"target": target, "text": " ".join(words), "label": label})
        return made

    return make


@pytest.fixture
def write(tmp_path):
    def write_csv(name, records):
        with (tmp_path / name).open("w", newline="") as stream:
            writer = csv.DictWriter(stream, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
        return str(tmp_path / name)

    return write_csv
