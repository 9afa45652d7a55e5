import pytest
from variants import declined, drawn, variants

from robuststance.attacks.meaning.negation import Negation
from robuststance.attacks.meaning.negation.checks import polarity_words_fit, reverses_polarity
from robuststance.attacks.meaning.paraphrase import ParaphraseNegation
from robuststance.core import Edit, Example, Scope, Variant


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("The levy is fair.", "The levy is not fair."),
        ("The levy is fair.", "The levy isn't fair."),
        ("Cities should ban cars", "Cities shouldn't ban cars"),
        ("Cycling can save lives.", "Cycling cannot save lives."),
        ("Tolls can cause delays.", "Tolls will not cause delays."),
        ("The toll is too high.", "The toll is not too high."),
        ("Tolls cause unfair delays.", "Tolls do not cause unfair delays."),
        ("Jams are eased by charging drivers.", "Jams are not eased by charging drivers."),
        ("The plan will work.", "The plan won't work."),
        ("The ban has failed.", "The ban has not failed."),
        ("Pupils have a choice.", "Pupils do not have a choice."),
        ("Zoning does more harm than good.", "Zoning does not do more harm than good."),
        ("Tolls reduce traffic.", "Tolls do not reduce traffic."),
        ("Uniforms limit self-expression.", "Uniforms do not limit self-expression."),
        ("Speed limits on roads are useful.", "Speed limits on roads are not useful."),
        ("Music helps children learn.", "Music does not help children learn."),
        ("The tax created a black market.", "The tax did not create a black market."),
        ("Sport protects and unites us.", "Sport does not protect or unite us."),
        ("People who work should vote.", "People who work should not vote."),
        ("In the end, the rule is fair.", "In the end, the rule is not fair."),
        ("There is a risk of fraud.", "There is no risk of fraud."),
        ("There are benefits to cycling.", "There are no benefits to cycling."),
        ("Honesty always pays.", "Honesty never pays."),
        ("I support the ban.", "I do not support the ban."),
        ("THE LEVY IS FAIR", "THE LEVY IS NOT FAIR"),
        ("The Levy Is Good For Towns", "The Levy Is Not Good For Towns"),
        ("Feminism is a good cause. #SemST", "Feminism is not a good cause. #SemST"),
        ("the film deserves a prize . ", "the film does n't deserve a prize . "),
        ("it 's a fine film . ", "it 's not a fine film . "),
    ],
)
def test_a_negation_is_added(text, negated):
    assert negated in variants(Negation(), text)


@pytest.mark.parametrize(
    ("text", "affirmed"),
    [
        ("The levy is not fair.", "The levy is fair."),
        ("The levy isn’t fair.", "The levy is fair."),
        ("The plan won't work.", "The plan will work."),
        ("Cities cannot afford it.", "Cities can afford it."),
        ("Cities can't afford it.", "Cities can afford it."),
        ("The tax doesn't apply to us.", "The tax applies to us."),
        ("Tolls do not reduce traffic.", "Tolls reduce traffic."),
        ("The ban did not go well.", "The ban went well."),
        ("Cars should never be banned.", "Cars should be banned."),
        ("Torture is never right.", "Torture is always right."),
        ("The city has no right to tax us.", "The city has a right to tax us."),
        ("There is no evidence of harm.", "There is evidence of harm."),
        ("No one should own a tiger.", "Everyone should own a tiger."),
        ("the plot does n't work . ", "the plot works . "),
    ],
)
def test_a_negation_is_removed(text, affirmed):
    assert variants(Negation(), text) == {affirmed}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Wow.", "no clear main clause"),
        ("no no no", "no clear main clause"),
        ("Benefits to the town", "no clear main clause"),
        ("Stop the ban!", "a request"),
        ("Tolls can be necessary.", "hedged"),
        ("The report says tolls work.", "a report"),
        ("We should not drive as far.", "polarity"),
        ("The use of speed limits in towns shows a lack of trust.", "no clear main clause"),
        ("Tolls could scare drivers.", "hedged"),
        ("The toll is unaffordable.", "several negations"),
        ("Cooking shows make people hungry.", "no clear main clause"),
        ("The last step the state can take", "no clear main clause"),
        ("Speed limits help with safety.", "no clear main clause"),
        ("The levy is fair (as all have seen)", "no clear main clause"),
        ("Polls suggest that tolls work.", "a report"),
        ("If tolls rise, the town will suffer.", "a condition"),
        ("We must raise tolls to protect the town.", "a purpose"),
        ("We must learn and improve.", "several claims"),
        ("You can take the bus.", "hedged"),
        ("The levy is without doubt the best.", "polarity"),
        ("The levy is a tax that will only grow.", "polarity"),
        ("Is the levy fair?", "a question"),
        ("The levy is fair. It funds us.", "several claims"),
        ("The levy is fair, but the toll is high.", "several claims"),
        ("The levy is fair because it funds us.", "several claims"),
        ("The levy is high and causes harm.", "several claims"),
        ("The levy is fair and it is cheap.", "several claims"),
        ("Some taxes are fair.", "hedged"),
        ("The levy may help.", "hedged"),
        ("The levy is not only fair.", "polarity"),
        ("The levy does not help anyone.", "polarity"),
        ("The levy is already high.", "polarity"),
        ("The levy isn't all that bad.", "polarity"),
        ("The levy is both a burden and a threat.", "polarity"),
        ("The levy should be simple and fair.", "several claims"),
        ("Cities simply do not have the money.", "polarity"),
        ("The effect a levy will have on shops.", "no clear main clause"),
        ("The levy is occasionally useful.", "hedged"),
        ("Cities cannot grow without taxes.", "several negations"),
        ("There is nothing wrong in it.", "not the main clause"),
        ("Life is sacred. #prolife #SemST", "hashtags"),
        ("I walked to the shop.", "a report"),
        ("The ban is an attack on #SemST", "not one plain claim"),
    ],
)
def test_an_unclear_flip_is_declined(text, reason):
    assert reason in declined(Negation(), text)


def test_a_hashtag_that_only_names_the_target_is_no_obstacle():
    found = variants(Negation(), "Women are equal. #feminist", target="Feminist Movement")
    assert "Women are not equal. #feminist" in found


def test_a_protected_verb_is_left_alone():
    assert variants(Negation(), "The tax deters fraud.")
    assert not variants(Negation(), "The tax deters fraud.", Scope(protect=("deters",)))


@pytest.mark.parametrize(
    ("check", "text", "edit"),
    [
        (reverses_polarity, "It is fair", Edit(5, 5, " very")),
        (reverses_polarity, "It is no use", Edit(5, 5, " not")),
        (polarity_words_fit, "It is not any good", Edit(5, 9, "")),
        (polarity_words_fit, "It is only fair", Edit(5, 5, " not")),
    ],
)
def test_the_checks_catch_a_bad_negation(check, text, edit):
    assert check(Variant.of(Example(0, text, "favor"), [edit]))


def test_paraphrase_negation_does_more_than_negate():
    text = "The 3.5% levy causes harm."
    found = drawn(ParaphraseNegation(), text)
    assert not {variant.text for variant in found} & variants(Negation(), text)
    assert all("does not" in v.text or "doesn't" in v.text for v in found)
    assert all("levy" not in v.old(edit) for v in found for edit in v.edits)
    assert "The 3.5% levy does not give rise to harm." in variants(ParaphraseNegation(), text)


def test_a_negation_may_be_reworded_without_a_negator():
    assert "The levy is unfair." in variants(ParaphraseNegation(), "The levy is fair.")


def test_a_headline_is_negated_but_not_framed():
    assert "headline" in declined(ParaphraseNegation(), "Tolls Are Good For Small Towns")
