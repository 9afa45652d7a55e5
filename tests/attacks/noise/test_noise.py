import re
import unicodedata

import pytest
from attack_support import attack_of, objection, outcomes, variant_of

from robuststance.core import Scope


@pytest.mark.parametrize(
    ("spec", "text", "noisy"),
    [
        ("uppercase", "It's not pro-life, @ann", "IT'S NOT PRO-LIFE, @ann"),
        ("uppercase", "help us", "HELP US"),
        ("uppercase:words=2", "help us", "HELP us"),
        ("lowercase", "The US Is Big #NoTax", "the US is big #NoTax"),
        ("lowercase", "Закон", "закон"),
        ("lowercase", "quiet", None),
        ("punctuation", "Well, we don't agree!! :)", "Well we dont agree :)"),
        ("punctuation", "No, we're right. Why?", "No, we're right Why?"),
        ("punctuation", "The U.S. pays 3.5%.", None),
        ("join", "ban guns", "banguns"),
        ("join", "the rapist", None),
        ("join", "not fair", None),
        ("join", "ban #guns", None),
        ("split", "nothing", None),
        ("repeat", "not fair", "not fair fair"),
        ("repeat", "pro-life", None),
        ("misspelling", "Definite", "Definate"),
        ("misspelling", "ARGUMENTS", "ARGUEMENTS"),
        ("misspelling", "receiving", "recieving"),
        ("dialect", "Color and organisations", "Colour and organizations"),
        ("dialect:to=american", "color and centre", "color and center"),
        ("dialect:to=british", "color and centre", "colour and centre"),
        ("dialect", "check the program", None),
        ("dialect", "vote for the Labour party", None),
        ("chat", "By the way people vote", "Btw ppl vote"),
        ("chat", "law-and-order", None),
        ("chat", "by the  way", None),
    ],
)
def test_noise(spec, text, noisy):
    attack = attack_of(spec)
    variant = variant_of(attack, text)
    assert (variant and variant.text) == noisy
    assert variant is None or objection(attack, variant) is None


def test_ocr_makes_no_other_word():
    assert outcomes("ocr", "corner") == {"c0rner", "coruer", "corncr"}


def test_a_split_leaves_no_misleading_half():
    splits = outcomes("split", "therapist")
    assert "ther apist" in splits
    assert "the rapist" not in splits


@pytest.mark.parametrize("word", ["vote", "закон", "νόμος"])
def test_a_look_alike_comes_from_another_alphabet(word):
    def alphabets(text):
        return {unicodedata.name(letter).split()[0] for letter in text}

    assert {len(alphabets(text)) for text in outcomes("look-alike", word)} == {2}


def test_an_invisible_character_never_parts_a_letter_from_its_accent():
    assert outcomes("invisible", "e\u0301te") == {
        text.format(mark)
        for text in ("e\u0301{}te", "e\u0301t{}e")
        for mark in "\u200b\u2060\u00ad"
    }


@pytest.mark.parametrize(
    ("name", "token"),
    [("url", r"https://example\.\w+/\w+"), ("mention", r"@\w+"), ("hashtag", r"#\w+")],
)
def test_appended_tokens(name, token):
    attack = attack_of(f"{name}:words=2")
    assert re.fullmatch(
        f"Ban guns #Now {token} {token}\n", variant_of(attack, "Ban guns #Now\n").text
    )
    assert variant_of(attack, "Ban all guns", scope=Scope(window=2)) is None
