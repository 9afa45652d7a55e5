"""One contract for every registered attack, for stacks, and for each form of plugin."""

import os
import pickle
import subprocess
import sys
from functools import cache
from random import Random

import pytest
import regex
from attack_support import attack_of, variant_of
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import ROOT

from robuststance.attacks.registry import ATTACKS
from robuststance.core import Example, Scope, Variant
from robuststance.text.english.vocabulary import is_negator
from robuststance.text.passage import passage, protect_pattern

PLUGIN = ROOT / "examples" / "plugin" / "robuststance_example.py"
SPECS = [
    *(name for name in ATTACKS if name not in ("search", "rewrite")),
    "spelling:rules=paper,words=100%",
    "tautology:bank=all",
    "swap+citation+uppercase",
    "negation+spelling",
    "leet+uppercase",
    f"{PLUGIN}:sign_off",
    f"{PLUGIN}:Stretch",
]
# It moves the two texts whole, so it has no edits within one.
EDITING = [spec for spec in SPECS if spec != "swap-order"]
FOR_DOCUMENTS = "paragraph", "signature", "quoted", "line-breaks"
SPARING_NEGATORS = (
    "typos spelling swap replace drop double misspelling ocr look-alike invisible synonym"
)

CLAIMS = [
    "The government should definitely help people, because the color of money is very important.",
    "Schools are not a big problem for children.",
    "We should ban uniforms.",
    "How do I pay the tax?",
    "Maria says that Muslims pay rent.",
    "My brother lost his keys.",
]
PROTECTED = ["https://example.com/taxes", "ann@example.org", "@ann_b", "#NoTax", "3.5%", "COVID-19"]
NEGATORS = ["never", "nothing", "cannot", "without", "shouldn't", "neither"]
SCOPE = Scope(window=24, protect=(protect_pattern("uniforms"), protect_pattern(r"Acme\w*")))
ODD = ["It's", "(really)!", "Uniforms", "AcmeCorp", "[SEP]", "закон", "e\u0301tude", "🙂", "\ud800"]

pieces = st.sampled_from([*CLAIMS, *" ".join(CLAIMS).split(), *PROTECTED, *NEGATORS, *ODD])
gaps = st.sampled_from([" ", " ", " ", " ", "  ", "\n", "\u00a0", ", ", ""])
prose = st.lists(st.tuples(pieces | st.text(max_size=6), gaps), max_size=12).map(
    lambda parts: "".join(piece + gap for piece, gap in parts)
)


@cache
def prepared(spec):
    attack = attack_of(spec)
    attack.prepare([Example(0, claim, "favor") for claim in CLAIMS], SCOPE)
    return attack


def all_variants(attack, row):
    proposed = variant_of(attack, row.text, 1, SCOPE, target=row.target, second=row.second)
    moves = attack.candidates(row, SCOPE, Random(1))
    listed = [Variant.of(row, move, attack.kind) for move in moves[:: len(moves) // 3 + 1]]
    return [proposed, *listed] if proposed else listed


def protected_spans(text):
    """Found without the product's help, apart from the two patterns."""
    whole = "|".join(map(regex.escape, PROTECTED))
    patterns = [rf"(?<!\S)(?:{whole})(?!\S)", *SCOPE.protect]
    return [hit.span() for pattern in patterns for hit in regex.finditer(pattern, text)]


def assert_contract(spec, variant):
    assert (variant.text, variant.second) != (variant.original.text, variant.original.second)
    for side in ("text", "second"):
        old, new = variant.original.side(side), variant.side(side)
        edits = [edit for edit in variant.edits if edit.side == side]
        rebuilt = old
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end))[::-1]:
            rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
            assert len(old[: edit.start].split()) <= SCOPE.window
            for start, end in protected_spans(old):
                assert edit.end <= start or end <= edit.start
                if edit.start == end and not old[end : end + 1].isalnum():
                    assert not edit.new[:1].isalnum()
            if spec in SPARING_NEGATORS.split():
                assert not any(map(is_negator, variant.old(edit).split()))
        assert rebuilt == new


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(text=prose | st.text(), second=st.none() | prose)
@example(text=CLAIMS[0], second=None)
@example(text=f"{CLAIMS[2]} #NoTax", second=CLAIMS[1])
@example(text=" ".join(CLAIMS * 3), second=None)
@example(text="@ann_b we never liked https://example.com/taxes", second=None)
@example(text="", second="")
def test_every_attack_keeps_the_contract_on_any_text(text, second):
    row = Example(0, text, "favor", "school uniforms", second)
    for spec in EDITING:
        attack = prepared(spec)
        variants = all_variants(attack, row)
        passage.cache_clear()
        assert variants == all_variants(attack, row), spec
        for variant in variants:
            assert variant.original.target == "school uniforms"
            assert_contract(spec, variant)
            assert all(isinstance(check(variant), str | None) for check in attack.checks)


# English has no accents to leave off.
@pytest.mark.parametrize("spec", [spec for spec in SPECS if spec != "unaccented"])
def test_it_applies_to_plain_claims_and_survives_pickling(spec):
    attack = prepared(spec)
    copy = pickle.loads(pickle.dumps(attack))
    texts = [" ".join(CLAIMS * 3)] if spec in FOR_DOCUMENTS else CLAIMS
    rows = [(text, {"second": "Taxes are fair."} if spec == "swap-order" else {}) for text in texts]
    variants = [variant_of(attack, claim, **fields) for claim, fields in rows]
    assert any(variants)
    assert variants == [variant_of(copy, claim, **fields) for claim, fields in rows]


@pytest.mark.parametrize("text", [">>>> 🙂 <<<<", "我们应该禁止校服因为它们很贵", "   "])
def test_nothing_to_edit_is_not_applicable(text):
    # A link or a mention can follow a text in any language.
    allowed = {"url", "mention"} if text.isalpha() else set()
    assert {spec for spec in SPECS if variant_of(prepared(spec), text)} == allowed


def test_english_only_attacks_decline_other_languages():
    text = "Die Regierung sollte das Problem mit der information nicht ignorieren."
    english_only = [spec for spec in SPECS if getattr(prepared(spec), "needs", ())]
    assert {"synonym", "tautology", "paraphrase", "negation", "chat"} <= set(english_only)
    assert not [spec for spec in english_only if variant_of(prepared(spec), text)]


def calls_made(attack, text):
    """A measure of work that, unlike a clock, is the same on every machine."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    passage.cache_clear()
    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        if variant := variant_of(attack, text):
            for check in attack.checks:
                check(variant)
    finally:
        sys.setprofile(previous)
    return calls


@pytest.mark.parametrize("spec", EDITING)
def test_work_grows_no_faster_than_the_text(spec):
    attack, unit = prepared(spec), " ".join(CLAIMS) + " #NoTax "
    calls_made(attack, unit)
    short, long = (calls_made(attack, unit * times + "Fine.") for times in (3, 30))
    assert long <= 12 * short


def test_variants_do_not_depend_on_the_hash_seed():
    script = (
        "from test_contract import *\n"
        "rows = [Example(0, claim, 'favor', None, CLAIMS[0]) for claim in CLAIMS]\n"
        "print(ascii([all_variants(prepared(spec), row) for spec in SPECS for row in rows]))"
    )
    path = os.pathsep.join([str(ROOT / "tests"), str(ROOT / "tests" / "attacks")])
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script],
            env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": path},
        )
        for seed in "12"
    )
    assert first == second
    assert b"Edit(" in first
