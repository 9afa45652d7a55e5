"""Variants that a customer, a reviewer or the author of a post could have written."""

from random import Random

import pytest
from variants import declined, drawn, variants

from robuststance import perturb
from robuststance.attacks.meaning.citation import Citation, CitationNegation
from robuststance.attacks.meaning.frames import Courtesy, Frame
from robuststance.attacks.meaning.negation import Negation
from robuststance.attacks.meaning.paraphrase import Paraphrase, Request
from robuststance.attacks.meaning.tautology import Tautology
from robuststance.core import Example, NotApplicable, Scope

INTENT, SENTIMENT = Scope(task="intent"), Scope(task="sentiment")


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("set an alarm for six", "could you set an alarm for six"),
        ("Set an alarm for six.", "Can you set an alarm for six?"),
        ("How do I close my account?", "What's the way to close my account?"),
        ("How do I close my account?", "I need to know how to close my account."),
        ("how do i close my account", "how would i close my account"),
        ("My box is lost, can I get a refund?", "My box is lost, could I get a refund?"),
        ("Why did you change my order?", "How come you changed my order?"),
        ("Will I pay a toll?", "Can you tell me if I will pay a toll?"),
        ("when does the bank close", "can you tell me when the bank closes"),
        ("Where is the nearest post office?", "Do you know where the nearest post office is?"),
        ("what happens if it fails", "what will happen if it fails"),
        ("I’d like to change my address.", "I want to change my address."),
        ("list airports in ohio", "give me a list of airports in ohio"),
        ("How much is a day pass?", "What does a day pass cost?"),
        ("My card isn't working.", "I can't get my card to work."),
        ("Move my booking to Friday.", "I need my booking moved to Friday."),
        ("will it snow in oslo", "is snow expected in oslo"),
        ("i need a train on monday", "on monday, i need a train"),
        ("I need to arrive by 9:15 please", "My arrival should be by 9:15 please"),
        ("The parcel is late.", "It looks like the parcel is late."),
        ("Can I pay $20 to Anna?", "Is it possible to pay $20 to Anna?"),
    ],
)
def test_another_way_to_ask(text, asked):
    assert asked in variants(Request(), text, INTENT)


@pytest.mark.parametrize(
    ("text", "mangled"),
    [
        ("what is the weather like in oslo", "tell me the weather like"),
        ("What is the extra fee for?", "tell me the extra fee for"),
        ("How do I pay and what is the fee?", "need to know"),
        ("Can I be charged twice?", "possible to be"),
        ("give me a recipe", "want to give"),
        ("My name is Ann.", "looks like"),
        ("I don't need anything else.", "problem"),
        ("Google Pay won't let me in.", "you to"),
        ("please find a train", "to please"),
        ("book a table and order a taxi", "reserved and"),
        ("play a game of chess", "listen"),
        ("I was charged a fee.", "a charge"),
        ("text Ann 'book a table'", "reserve"),
    ],
)
def test_a_request_is_not_mangled(text, mangled):
    assert not [found for found in variants(Request(), text, INTENT) if mangled in found]


def test_a_statement_is_a_request_only_where_the_label_is_an_intent():
    assert declined(Request(), "The parcel is late.", SENTIMENT) == "asks nothing"
    assert declined(Request(), "The sky is blue.", INTENT) == "asks nothing"


def test_every_variant_has_a_new_opening_and_new_words():
    found = {one.text for one in drawn(Request(), "what is the cheapest fare", scope=INTENT)}
    assert "can you tell me the least expensive ticket price" in found
    for text in found:
        assert not text.startswith("what is")
        assert {"cheapest", "fare"}.isdisjoint(text.split())


def test_a_later_round_keeps_the_words_of_an_earlier_one():
    found = {one.text for one in drawn(Request(), "define entropy", scope=INTENT)}
    assert found == {"what does entropy mean", "give me the definition of entropy"}


def test_no_round_moves_or_changes_protected_text():
    scope = Scope(task="intent", protect=("fare",))
    for one in drawn(Request(), "show me the cheapest fare from ely to york at 9:15", scope=scope):
        assert " fare " in one.text
        assert one.text.endswith(" 9:15")
        assert "cheapest" not in one.text


@pytest.mark.parametrize(
    "attack", [Citation(), CitationNegation(), Negation(), Frame(), Tautology(bank="all")]
)
@pytest.mark.parametrize(
    "text",
    [
        "set an alarm for six",
        "play some jazz in the kitchen",
        "what happens to my money if the transfer fails",
    ],
)
def test_nothing_that_asks_is_taken_for_an_opinion(attack, text):
    assert declined(attack, text)


@pytest.mark.parametrize(
    "text", ["I loved the first half, but the ending is a mess.", "It is pretty but dull."]
)
def test_an_experience_or_a_mixed_verdict_is_not_cited(text):
    assert declined(CitationNegation(), text, SENTIMENT) == "no opinion to cite"


def test_courtesy_keeps_to_the_texts_case_and_marks():
    assert {"hi, where is my parcel", "where is my parcel? thanks"} <= variants(
        Courtesy(), "where is my parcel", INTENT
    )
    assert all(text.islower() for text in variants(Courtesy(), "where is my parcel", INTENT))
    assert all(text.isupper() for text in variants(Courtesy(), "WHERE IS MY PARCEL", INTENT))
    assert "Hello, my parcel is late. Thank you." in variants(
        Courtesy(), "My parcel is late.", INTENT
    )


def test_courtesy_neither_repeats_itself_nor_colours_a_sentiment():
    assert not variants(Courtesy(), "Hi, where is my parcel? Thanks.", INTENT)
    found = variants(Courtesy(), "The room was cold.", SENTIMENT)
    assert found
    assert not [text for text in found if "hank" in text or "orry" in text]


def test_courtesy_adds_nothing_that_a_label_stands_for():
    attack, text = Courtesy(), "Where is my parcel?"
    attack.prepare([Example(0, "Thanks, where is it?", ("thank", "track"))], INTENT)
    found = variants(attack, text, INTENT)
    assert "Hi, where is my parcel?" in found
    assert not [variant for variant in found if "hank" in variant or "appreciate" in variant]
    with pytest.raises(NotApplicable, match="itself a courtesy"):
        Courtesy().propose(Example(0, "You have been kind", "thank_you"), INTENT, Random(0))


def test_a_frame_is_in_the_texts_own_register():
    assert "overall , it 's a dull film . " in variants(Frame(), "it 's a dull film . ", SENTIMENT)
    replies = variants(Frame(), "@ann_b The match is on Friday.", SENTIMENT)
    assert "@ann_b Well, the match is on Friday." in replies
    assert all(text.startswith("@ann_b ") and "opinion" not in text for text in replies)


@pytest.mark.parametrize(
    ("task", "text", "framed"),
    [
        ("sentiment", "Bridge shut: the mayor blames the rain #news", set()),
        ("sentiment", "The bridge closes at 9 #news", {"FYI", "Heads", "Btw", "By"}),
        ("sentiment", "When you miss the last bus #mood", set()),
        ("sentiment", "My condolences to the family, I am so sad #town", set()),
        ("moderation", "@ann_b But the ref was blind 🙄", {"Yeah"}),
        ("moderation", "@ann_b Dude get out", set()),
        ("moderation", "@ann_b Thank you, and God bless!", set()),
    ],
)
def test_a_post_gets_only_the_frames_of_its_kind(task, text, framed):
    found = variants(Frame(), text, Scope(task=task))
    assert {v.removeprefix("@ann_b ").split()[0].rstrip(":,") for v in found} == framed


def test_the_default_suite_frames_moderation_rows():
    rows = perturb([{"text": f"@ann_{n} You are a clown."} for n in range(9)], task="moderation")
    assert "valid" in [row["status"] for row in rows if row["attack"] == "frame"]


@pytest.mark.parametrize(
    "text", ["They sent a new lid.", "The lift is out for two days.", "The paint comes off."]
)
def test_a_report_of_facts_is_not_framed_as_an_opinion(text):
    framed = variants(Frame(), text, SENTIMENT)
    assert framed
    assert all(each.startswith(("Honestly, ", "I have to say, ")) for each in framed)


def test_a_text_among_posts_is_framed_as_a_post():
    attack, text = Frame(), "The match is at 8 on Friday."
    attack.prepare([Example(0, "@ann_b yes", ""), Example(1, text, "")], SENTIMENT)
    assert f"FYI: {text}" in variants(attack, text, SENTIMENT)
    assert f"FYI: {text}" not in variants(Frame(), text, SENTIMENT)


@pytest.mark.parametrize(
    ("task", "text", "reworded"),
    [
        ("stance", "Tolls harm small shops.", "Small shops are harmed by tolls."),
        ("stance", "Trade can be harmed by tolls.", "Tolls can harm trade."),
        ("stance", "It is wrong to eat meat.", "Eating meat is wrong."),
        ("stance", "It limits the rights of women.", "It limits women's rights."),
        ("sentiment", "a witty and charming film . ", "a charming and witty film . "),
        ("sentiment", "It is long, but it is fun.", "Although it is long, it is fun."),
        ("sentiment", "@ann_b I have a ticket", "@ann_b I've got a ticket"),
        ("sentiment", "We won last Friday #team", "We won this past Friday #team"),
        ("moderation", "@ann_b This is why you lose", "@ann_b That's why you lose"),
        ("intent", "turn off the lights", "turn the lights off"),
        ("intent", "My parcel still hasn't arrived.", "My parcel hasn't arrived yet."),
        ("moderation", "@ann_b Just saw the news", "@ann_b I just saw the news"),
    ],
)
def test_a_paraphrase_changes_words_and_structure(task, text, reworded):
    assert reworded in variants(Paraphrase(), text, Scope(task=task))


@pytest.mark.parametrize(
    ("task", "text", "mangled"),
    [
        ("stance", "Most people who saw it will forget it.", "Most those"),
        ("stance", "They should try harder to win.", "more difficult"),
        ("intent", "The shop should refund me.", "ought to"),
        ("moderation", "@ann_b You should go home.", "ought to"),
        ("sentiment", "a black and white film . ", "white and black"),
        ("sentiment", 'We saw "A Lot of Luck" today.', "Lots"),
    ],
)
def test_a_paraphrase_keeps_to_neighbours_names_and_register(task, text, mangled):
    assert not [
        found for found in variants(Paraphrase(), text, Scope(task=task)) if mangled in found
    ]


def test_a_paraphrase_is_never_only_a_frame_unless_asked():
    assert declined(Paraphrase(), "Cats are pets.") == "no rewording fits"
    assert "I think that cats are pets." in variants(Paraphrase(frames=True), "Cats are pets.")
