import re

import pytest
from variants import declined, drawn, variants

from robuststance.attacks.meaning.paraphrase import Paraphrase
from robuststance.attacks.meaning.rewordings import read_rules, rewordings
from robuststance.attacks.style.contraction import Contraction
from robuststance.core import NotApplicable, Scope
from robuststance.text.english.patterns import Pattern
from robuststance.text.english.vocabulary import ENGLISH, inflect, verb_forms
from robuststance.text.passage import Passage

BUILT_IN = re.compile(
    r"(CAN_|ONLY_)?(NOUN|ADJ|ADV|VERB|VB[DGNPZ]?)|NNP?S?|JJ[RS]?|IN|TO|CD|MAIN|ORDER|OPENING|FIRST"
    r"|NEGATED|ASKED|NAME|QUOTED|TAG|MARK|NEGATOR|AUX|BE|MODAL|COMMAND|ENDS_IN_S|START|END|EDGE"
)


@pytest.mark.parametrize(
    ("text", "reworded"),
    [
        ("Cities should ban cars.", "Cities ought to ban cars."),
        ("Cities shouldn't ban cars.", "Cities ought not to ban cars."),
        ("The owners of the bank must pay.", "The owners of the bank have to pay."),
        ("The owner of the mines must pay.", "The owner of the mines has to pay."),
        ("Tolls lead to poverty.", "Tolls result in poverty."),
        ("Smoking causes cancer.", "Cancer is a consequence of smoking."),
        ("Workers have a right to strike.", "Workers are entitled to strike."),
        ("Tolls should be abolished.", "We should abolish tolls."),
        ("The levy is a violation of trust.", "The levy constitutes a violation of trust."),
        ("Music helps to calm us.", "Music helps calm us."),
        ("The levy is good because it works.", "The levy is good since it works."),
        ("The levy is good because it works.", "Because it works, the levy is good."),
        ("If Spain agrees, trade will grow.", "Trade will grow if Spain agrees."),
        ("Smoking causes cancer.", "Smoking gives rise to cancer."),
        ("The rule is unfair.", "The rule is not fair."),
        ("Everyone pays the levy.", "Everybody pays the levy."),
    ],
)
def test_each_family_of_rewrites(text, reworded):
    assert reworded in variants(Paraphrase(), text)


@pytest.mark.parametrize(
    ("text", "mangled"),
    [
        ("Tolls cause drivers to move.", "give rise to"),
        ("People will lose their jobs.", "People is"),
        ("It was fine till yesterday.", "Yesterday it"),
        ("I was wondering if you have a shop?", "If you have"),
        ("Saying that few can afford it is absurd.", "it's"),
        ("Tea it is then.", "it's"),
        ("The state provides us with water.", "offers"),
        ("The cause of the harm is known.", "do harm"),
        ("This is unfair treatment.", "not fair"),
        ("It is a huge cost.", "a enormous"),
        ("That is the very idea.", "the really"),
        ("I know where it is.", "it's."),
        ("Thy will be done on earth today.", "going to be"),
        ("Isn't it fair? It works.", "Is not it"),
        ("We do not pay because it works.", "Because"),
        ("Growth is only a problem because we waste food.", "Because"),
        ("If pupils work, they learn.", "They learn"),
        ("The United Nations is large.", "Countries"),
        ("Is it fair? We pay.", "that is it"),
        ("@ann and @bob need to listen to us!", "I need"),
        ("@ann who thinks up these days?", "nowadays"),
        ("@ann wrong. Try again.", "once again"),
        ("@ann what a mess these people are", "such a"),
        ("@ann call as many times as you like", "a lot of"),
        ("@ann is that who I think it is?", "believe"),
        ("@ann it is fine. Although you would want more.", "Even though"),
        ("What's a levy got to do with it?", "What is"),
        ("@ann look how rude she is lol", "she's"),
        ("@ann I am talking about Bob", "discussing"),
        ("It depends on what you want.", "relies"),
        ("The plan has no aim, no budget.", "any aim"),
    ],
)
def test_a_rewrite_is_not_made_where_it_would_mangle(text, mangled):
    found = variants(Paraphrase(frames=True), text) | variants(Contraction(), text)
    assert not [variant for variant in found if mangled in variant]


@pytest.mark.parametrize(
    ("text", "other_form"),
    [
        ("The levy isn't high.", "The levy is not high."),
        ("It is a fair levy.", "It's a fair levy."),
        ("it 's a fine film . ", "it is a fine film . "),
    ],
)
def test_a_contraction_is_no_paraphrase(text, other_form):
    assert other_form in variants(Contraction(), text)
    assert other_form not in variants(Paraphrase(), text)


@pytest.mark.parametrize(
    "marks", ['"{}"', "'{}'", "“{}”", "‘{}’", "''{}''", "`` {} ''", "` {} '", '" {} "', '"{}']
)
@pytest.mark.parametrize("quoted", ["a lot of luck", "It's over. We need a lot of luck"])
def test_nothing_changes_inside_a_quotation(marks, quoted):
    quotation = marks.format(quoted)
    found = variants(Paraphrase(), f"Everyone wrote {quotation}")
    assert found == {f"Everybody wrote {quotation}"}


def test_a_quotation_may_open_the_text():
    found = variants(Paraphrase(), '"a lot of luck" is what everyone wrote.')
    assert found == {'"a lot of luck" is what everybody wrote.'}


@pytest.mark.parametrize(
    "text", ['"We need a lot of luck"', "The '90s had a lot of luck, and the girls' team too."]
)
def test_marks_that_quote_nobody_are_no_obstacle(text):
    assert text.replace("a lot of", "lots of") in variants(Paraphrase(), text)


@pytest.mark.parametrize(
    ("text", "formal"),
    [("Maybe we stay home", "Perhaps"), ("Cities should ban cars", "ought to")],
)
def test_slang_gets_no_formal_word(text, formal):
    assert any(formal in found for found in variants(Paraphrase(), text))
    assert not any(formal in found for found in variants(Paraphrase(), f"{text} lol"))


def test_a_slight_change_is_made_only_on_top_of_another():
    scope = Scope(task="sentiment")
    assert declined(Paraphrase(), "We saw the film twice in May.", scope) == "no rewording fits"
    found = drawn(Paraphrase(), "We saw a derivative film in May.", scope=scope)
    assert {variant.text for variant in found} == {"We saw an unoriginal movie in May."}


def test_structure_and_words_change_together():
    found = drawn(Paraphrase(), "Tolls harm poor countries.")
    assert "Poor nations are harmed by tolls." in {variant.text for variant in found}


def test_protected_words_are_not_reworded():
    found = variants(Paraphrase(), "Everyone knows it causes cancer.", Scope(protect=("causes",)))
    assert found
    assert all("causes" in variant for variant in found)


def test_a_text_that_can_be_reworded_always_is():
    found = drawn(Paraphrase(), "Cities should ban cars because they cause pollution.")
    assert all("should ban cars because they cause" not in variant.text for variant in found)
    assert len({variant.text for variant in found}) > 5


def test_the_reserved_wordings_are_never_trained_on():
    text = "Cities should reduce costs, protect kids and rely on experts in order to help everyone."
    seen, unseen = (variants(Paraphrase(bank=bank), text) for bank in ("seen", "unseen"))
    assert not seen & unseen
    assert seen | unseen == variants(Paraphrase(), text)


@pytest.mark.parametrize("text", ["Wow.", "Medical concerns", "Who pays?"])
def test_a_text_with_no_claim_gets_no_frame(text):
    assert declined(Paraphrase(), text)


@pytest.mark.parametrize(
    ("source", "needs"),
    [
        ("the big? {TIME}", ["the", "TIME"]),
        ("(a | the NOUN) (very big)* (?! not) (?= MAIN)", ["a/the", "MAIN"]),
        ("(a | !the) COPULA&!NAME ADJ+", ["is/are/was/were", "ADJ"]),
    ],
)
def test_a_pattern_needs_only_the_labels_that_every_match_has(source, needs):
    assert set(Pattern(source).needs) == {frozenset(either.split("/")) for either in needs}


@pytest.mark.parametrize(
    ("task", "text", "reworded"),
    [
        ("sentiment", "Terrible service at lunch.", "Awful service at lunch."),
        ("sentiment", "My kettle stopped working.", "My kettle quit working."),
        ("sentiment", "The rolls were soggy.", "Soggy rolls."),
        ("sentiment", "Clean beds and free parking.", "Free parking and clean beds."),
        ("sentiment", "The lid cracked after a week.", "After a week, the lid cracked."),
        ("sentiment", "Would not buy again.", "I would not buy again."),
        ("sentiment", "@ann ready for tomorrow's game", "@ann ready for the game tomorrow"),
        ("intent", "My box never arrived.", "My box never came."),
    ],
)
def test_reviews_posts_and_complaints_are_reworded(task, text, reworded):
    assert reworded in variants(Paraphrase(), text, Scope(task=task))


@pytest.mark.parametrize(
    ("text", "mangled"),
    [
        ("The food was not great.", "fantastic"),
        ("The knife is dull.", "boring"),
        ("A slow moving story.", "touching"),
        ("Stopped in for lunch.", "It stopped"),
        ("Would not stay charged.", "I would"),
        ("Had a terrible smell.", "I had"),
        ("The earbuds won't charge.", "refuses"),
        ("The room was nice and warm.", "warm and nice"),
        ("The room was tiny and smelled damp.", "smelled and"),
        ("The room was ready.", "Ready room"),
    ],
)
def test_a_review_keeps_its_sense_and_grammar(text, mangled):
    found = variants(Paraphrase(), text, Scope(task="sentiment"))
    assert not [variant for variant in found if mangled in variant]


def is_known(label):
    """A misspelt class would silently never match."""
    listed = ENGLISH.table("rewordings/grammar")["words"]
    return label == label.lower() or label in listed or BUILT_IN.fullmatch(label)


@pytest.mark.parametrize(
    "table",
    sorted({path.stem for path in (ENGLISH.folder / "rewordings").iterdir()} - {"grammar"}),
)
def test_every_rule_is_well_formed(table):
    for group in ENGLISH.table(f"rewordings/{table}")["group"]:
        for rule in read_rules(group):
            captured = rule.pattern.expression.groupindex
            for labels in re.findall(r"\(\?:([^()]*)\) \)", rule.pattern.expression.pattern):
                assert not {label for label in labels.split("|") if not is_known(label)}
            assert rule.replacements, rule.pattern.pieces
            for replacement in rule.replacements:
                assert set(re.findall(r"\{(\w+)", replacement)) <= captured.keys(), replacement
                assert not set(replacement) & set("[]()/&!"), replacement
                for verb in re.findall(r"~(\w+)", replacement):
                    assert "VB" in verb_forms(verb), verb
                    assert inflect(verb, "VBG").endswith("ing")


def test_english_rules_decline_a_text_of_a_language_without_an_analyser():
    text = Passage("Das ist nicht die beste Idee.", Scope(language="de"))
    with pytest.raises(NotApplicable, match="no analyser for German"):
        rewordings(text, "rewordings/phrases")
    with pytest.raises(LookupError, match="no analyser for German"):
        _ = text.analysis
