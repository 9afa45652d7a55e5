from random import Random

import pytest
from transformers import AutoTokenizer

import robuststance
from robuststance.training.encoding import Tokenized
from robuststance.training.hardening.noise import CharacterNoise, SubwordDropout

TEXT = "Unbelievable regulations never protected Zürich's smallest shops"


def test_character_noise_never_makes_the_kinds_that_are_kept_for_tests():
    rows = robuststance.perturb([{"text": TEXT}], [CharacterNoise(share=0.5)], draws=200)
    variants = {row["variant"] for row in rows if row["status"] == "valid"}
    assert len(variants) > 150
    for variant in variants:
        words = list(zip(TEXT.split(" "), variant.split(" "), strict=True))
        assert all(0 <= len(new) - len(old) <= 1 for old, new in words)
        assert set(filter(str.isalnum, variant.lower())) <= set(TEXT.lower())


@pytest.mark.parametrize(
    "name",
    ["distilbert/distilroberta-base", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"],
)
def test_split_tokens_spell_the_same_text_and_fit_the_model(name):
    tokenizer = AutoTokenizer.from_pretrained(name, model_max_length=24)
    inputs, rng = Tokenized(tokenizer, [("Shops", TEXT)] * 30), Random(0)
    whole, dropout = list(inputs.ids[0]), SubwordDropout(tokenizer, 0.3)
    for row in range(30):
        inputs.split_tokens(row, dropout(whole, rng))
    assert {tokenizer.decode(ids) for ids in inputs.ids} == {tokenizer.decode(whole)}
    assert len(set(inputs.lengths)) > 3 and max(inputs.lengths) <= 24
    assert len({values.shape for values in inputs.batch(range(30), "cpu").values()}) == 1
