"""Tiny random models around real tokenizers, and their plain one-at-a-time predictions."""

import copy
from functools import cache

from support import SST2_MODEL

NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SEQ2SEQ_MODEL = "google/flan-t5-small"

TEXTS = [
    "Good.",
    "Bad.",
    "A dull film that nobody should sit through.",
    "It is warm, funny and wise, and I would gladly see it again tomorrow.",
    "Taxes help.",
]

_COMMON = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 64,
    # Large, so that the logits depend visibly on every token.
    "initializer_range": 0.5,
}
_ROBERTA = {**_COMMON, "type_vocab_size": 1, "max_position_embeddings": 66}
_BART = {
    **dict.fromkeys(["d_model", "encoder_ffn_dim", "decoder_ffn_dim"], 16),
    **dict.fromkeys(["encoder_layers", "decoder_layers"], 1),
    **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 2),
    "max_position_embeddings": 64,
    "init_std": 0.5,
}
_T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
_XLNET = {"d_model": 16, "n_layer": 1, "n_head": 2, "d_head": 8, "d_inner": 16, "pad_token_id": 0}
_DISTILBERT = {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32, "initializer_range": 0.5}
_DECODER = {"initializer_range": 0.5, "bos_token_id": 1, "eos_token_id": 2}
ARCHITECTURES = {
    "bert": (SST2_MODEL, _COMMON),
    "distilbert": (SST2_MODEL, _DISTILBERT),
    "albert": (SST2_MODEL, {**_COMMON, "embedding_size": 8}),
    "electra": (SST2_MODEL, {**_COMMON, "embedding_size": 8, "hidden_act": "relu"}),
    "deberta-v2": (SST2_MODEL, {**_COMMON, "pooler_hidden_size": 16}),
    "roberta": (NLI_MODEL, _ROBERTA),
    "xlm-roberta": (NLI_MODEL, _ROBERTA),
    "camembert": (NLI_MODEL, _ROBERTA),
    "bart": (NLI_MODEL, _BART),
    "t5": (SEQ2SEQ_MODEL, {**_T5, "decoder_start_token_id": 0}),
    "xlnet": (SST2_MODEL, {**_XLNET, "initializer_range": 0.5}),
    "gpt2": (CHAT_MODEL, {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 64, **_DECODER}),
    "llama": (CHAT_MODEL, {**_COMMON, **_DECODER, "pad_token_id": 2}),
    "mistral": (
        CHAT_MODEL,
        {**_COMMON, **_DECODER, "num_key_value_heads": 1, "max_position_embeddings": 400},
    ),
    "bloom": (CHAT_MODEL, {"hidden_size": 16, "n_layer": 1, "n_head": 2, **_DECODER}),
}


@cache
def _tokenizer(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def tiny(kind="bert", task="SequenceClassification", *, seed=0, tokenizer=None, **settings):
    """A (model, tokenizer) pair. The tokenizer is shared: change it through `tokenizer`."""
    import torch
    import transformers

    name, defaults = ARCHITECTURES[kind]
    own = _tokenizer(name)
    if tokenizer:
        own = copy.copy(own)
        for key, value in tokenizer.items():
            setattr(own, key, value)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(own), **defaults | settings)
    torch.manual_seed(seed)
    return getattr(transformers, f"AutoModelFor{task}").from_config(config).eval(), own


def save(pair, folder):
    for part in pair:
        part.save_pretrained(folder)
    return folder


def plain_probabilities(pair, *fields, **settings):
    import torch

    model, tokenizer = pair
    wanted = "token_type_ids" in tokenizer.model_input_names
    columns = [[field] for field in fields]
    tensors = tokenizer(*columns, return_tensors="pt", return_token_type_ids=wanted, **settings)
    with torch.no_grad():
        return model(**tensors.to(model.device)).logits[0].softmax(0).tolist()


def label_probabilities(pair, prompt, answers):
    """The naive way: the model's own loss on each whole answer."""
    import torch

    model, tokenizer = pair
    totals = []
    for answer in answers:
        ids = tokenizer(prompt).input_ids
        if model.config.is_encoder_decoder:
            labels = wanted = tokenizer(answer).input_ids
        else:
            wanted = tokenizer(answer).input_ids
            ids, labels = ids + wanted, [-100] * len(ids) + wanted
        with torch.no_grad():
            loss = model(input_ids=torch.tensor([ids]), labels=torch.tensor([labels])).loss
        totals.append(-loss.item() * len(wanted))
    return totals


def row(prediction):
    return list(prediction.probabilities.values())
