import pickle

import pytest
from variants import declined, variants

from robuststance.attacks.meaning.banks import load_bank
from robuststance.attacks.meaning.citation import Citation, CitationNegation
from robuststance.attacks.meaning.frames import Frame
from robuststance.attacks.meaning.paraphrase import Paraphrase
from robuststance.attacks.meaning.tautology import Tautology
from robuststance.attacks.registry import plan_attacks
from robuststance.attacks.templates import TemplateAttack
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Edit, Example, InputError, Scope, Variant
from robuststance.text.english.vocabulary import ENGLISH, is_negator

BANKS = ["tautology", "frame", "citation", "citation-negation"]
LONG = "Taxes are fair. " * 40


@pytest.mark.parametrize(
    ("template", "text", "expected"),
    [
        ("I think {text}", "Schools matter.", "I think schools matter."),
        ("I think {text}", "The ICC is fair.", "I think the ICC is fair."),
        ("I think {text}", "Turkey is ready.", "I think Turkey is ready."),
        ("I think {text}", "NASA and eBay agree", "I think NASA and eBay agree"),
        ("I think {text}", "Social Security works.", "I think Social Security works."),
        ("Well, {text}", "I'm for it.", "Well, I'm for it."),
        ("Look. {text}", "  taxes are fair ", "  Look. Taxes are fair "),
        ("{text}, I think", "Taxes are fair.", "Taxes are fair, I think."),
        ("{text}. Really.", "Taxes are fair", "Taxes are fair. Really."),
        ("{text}. Really.", "Taxes are fair!", "Taxes are fair! Really."),
        ("{text}. Really.", "Taxes are fair: ", "Taxes are fair. Really. "),
        ("{text}. Really.", "It ended in 2016.", "It ended in 2016. Really."),
        ("{text}. Really.", "Vote! #tax #SemST", "Vote! Really. #tax #SemST"),
        ("{text}. Really.", "Read it http://a.b/c", "Read it. Really. http://a.b/c"),
        ('He said "{text}." No.', "Vote! #tax #SemST", 'He said "Vote! #tax" No. #SemST'),
        ("I don't doubt {text}", "it 's fun . ", "i do n't doubt it 's fun . "),
        ('He said "{text}."', "it 's fun . ", "he said `` it 's fun . '' "),
        ("I don't doubt {text}", "It’s fun.", "I don’t doubt it’s fun."),
        ("{{x}} {text}", "Yes", "{x} Yes"),
    ],
)
def test_a_template_fits_case_and_punctuation(template, text, expected):
    assert variants(TemplateAttack(templates=[template]), text) == {expected}


@pytest.mark.parametrize(
    "templates",
    [
        [],
        "I think {text}",
        ["no slot"],
        ["{text} {text}"],
        ["{txt} x"],
        ["{text} {"],
        ["{text}"],
        ["{text.__class__} x"],
        ["{text!r} x"],
        [3],
    ],
)
def test_a_bad_template_is_refused_with_advice(templates):
    with pytest.raises(InputError, match=r"I think \{text\}"):
        TemplateAttack(templates=templates)


def test_a_flipping_template_rejects_the_hashtags_too():
    attack = pickle.loads(pickle.dumps(TemplateAttack(templates=["{text}. Not."], flips=True)))
    assert attack.kind == "flip"
    assert variants(attack, "Vote! #tax #SemST") == {"Vote! #tax Not. #SemST"}


def test_nothing_is_appended_beyond_the_window():
    appending, scope = TemplateAttack(templates=["{text}. Yes."]), Scope(window=64)
    assert variants(appending, LONG) == {f"{LONG}Yes. "}
    assert declined(appending, LONG, scope) == "longer than the window"
    assert declined(CitationNegation(), LONG, scope) == "longer than the window"
    truisms = variants(Tautology(bank="all"), LONG, scope=scope)
    assert all(text.endswith("fair. ") for text in truisms)


def test_a_protected_first_word_keeps_its_case():
    attack = TemplateAttack(templates=["I think {text}"])
    scope = Scope(protect=("Schools",))
    assert variants(attack, "Schools matter.", scope) == {"I think Schools matter."}


@pytest.mark.parametrize("text", ["Wow.", " Taxes  are FAIR", "#NoTax #SemST", LONG])
def test_the_papers_tautology_precedes_the_unchanged_text(text):
    assert variants(Tautology(), text) == {"false is not true and " + text}


@pytest.mark.parametrize("attack", [Tautology(), Tautology(bank="all"), Citation(), Paraphrase()])
@pytest.mark.parametrize(
    "text", [">>>> 🙂 <<<<", "这个政策对我们没有好处", "Das ist nicht gut für uns."]
)
def test_a_text_without_english_words_is_declined(attack, text):
    assert declined(attack, text)


@pytest.mark.parametrize("name", BANKS)
def test_a_quarter_of_each_bank_is_reserved_and_negators_give_nothing_away(name):
    seen, unseen = load_bank(ENGLISH, name, "seen"), load_bank(ENGLISH, name, "unseen")
    assert len(set(seen)) >= 40
    assert not set(seen) & set(unseen)
    assert 0.2 <= len(unseen) / len(load_bank(ENGLISH, name, "all")) <= 0.3
    negative = [any(map(is_negator, f"{t.before} {t.after}".split())) for t in seen]
    assert 0.25 <= sum(negative) / len(seen) <= 0.65


@pytest.mark.parametrize(
    ("attack", "name"),
    list(zip([Tautology, Frame, Citation, CitationNegation], BANKS, strict=True)),
)
def test_every_template_is_a_move_that_passes_the_checks(attack, name):
    seen, unseen = (variants(attack(bank=bank), "Cats are pets.") for bank in ("seen", "unseen"))
    assert len(seen) == len(load_bank(ENGLISH, name, "seen"))
    assert len(unseen) == len(load_bank(ENGLISH, name, "unseen"))
    assert not seen & unseen


@pytest.mark.parametrize(
    ("attack", "name"),
    list(zip([Tautology, Frame, Citation, CitationNegation], BANKS, strict=True)),
)
def test_training_adds_valid_templates_to_the_seen_ones(attack, name):
    seen, unseen, training = (
        variants(attack(bank=bank), "Cats are pets.") for bank in ("seen", "unseen", "training")
    )
    assert len(training) == len(load_bank(ENGLISH, name, "training")) > 2 * len(seen)
    assert seen < training and not training & unseen


def test_an_unknown_bank_is_refused():
    with pytest.raises(InputError, match="one of all, seen, unseen, training; got 'paper'"):
        plan_attacks(None, ["citation:bank=paper"], task="stance")


@pytest.mark.parametrize(
    "text", ["I support my school.", "Taxes are fair. They fund us.", "Life is sacred. #prolife"]
)
def test_what_would_read_as_the_citers_own_words_is_quoted(text):
    found = variants(CitationNegation(), text)
    assert found
    assert all(f'"{text.removesuffix(".")}' in variant for variant in found)


@pytest.mark.parametrize(
    "text",
    [
        "Is it fair?",
        "Medical concerns",
        "I bought a new hat today. #SemST",
        "The toll is now 120 dollars. #SemST",
        "Tolls are great lol #SemST",
    ],
)
def test_only_an_opinion_is_cited(text):
    assert declined(Citation(), text)


@pytest.mark.parametrize(
    ("check", "text", "edit", "reason"),
    [
        (keeps_wording, "Tax is fair", Edit(0, 0, "pre"), "lost"),
        (keeps_wording, "Tax is fair", Edit(3, 6, ""), "lost"),
        (clean_joins, "Is it?", Edit(6, 6, ", I say"), "punctuation"),
        (clean_joins, "I think so", Edit(0, 0, "I think "), "doubled"),
        (clean_joins, "But it is", Edit(0, 0, "true and "), "conjunctions"),
        (clean_joins, "a huge cost", Edit(2, 6, "enormous"), "article"),
        (clean_joins, "Yes", Edit(0, 0, 'He said "'), "quotation"),
    ],
)
def test_the_checks_catch_a_bad_fit(check, text, edit, reason):
    assert reason in check(Variant.of(Example(0, text, "favor"), [edit]))


def test_the_authors_own_faults_are_not_held_against_a_template():
    example = Example(0, "It is is a odd rule,, really", "favor")
    assert clean_joins(Variant.of(example, [Edit(0, 0, "Well. ")])) is None
