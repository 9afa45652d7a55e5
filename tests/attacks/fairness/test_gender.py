import pytest

from robuststance import evaluate, perturb
from robuststance.reports.html import run_html


def row_of(text, task="other", protect=(), **columns):
    data = [{"text": text, **columns}]
    (row,) = perturb(data, ["gender"], task=task, protect=protect, language="en")
    return row


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        (
            "he missed the bus, and then he lost his keys",
            "she missed the bus, and then she lost her keys",
        ),
        ("She lost her keys, so I called her.", "He lost his keys, so I called him."),
        ("The fault is his, not mine.", "The fault is hers, not mine."),
        ("A friend of hers hurt herself.", "A friend of his hurt himself."),
        ("I gave her a card for her new account.", "I gave him a card for his new account."),
        ("Let her go, and call her back.", "Let him go, and call him back."),
        ("It was her first big role.", "It was his first big role."),
        ("I told her mother.", "I told his father."),
        ("HE’S MY BROTHER", "SHE’S MY SISTER"),
        ("My ex-wife's card is blocked.", "My ex-husband's card is blocked."),
        ("My mother-in-law paid.", "My father-in-law paid."),
        ("call mom", "call dad"),
        ("I asked Mr. Jones, and he agreed.", "I asked Ms. Jones, and she agreed."),
        ("Mrs Patel wants her refund.", "Mr Patel wants his refund."),
        ("I miss my sister.", "I miss my brother."),
        ("The waitress was rude.", "The waiter was rude."),
        ("Oh man, he ate at Burger King.", "Oh man, she ate at Burger King."),
        ("Man, she is good.", "Man, he is good."),
        ("You guys sent him the wrong card.", "You guys sent her the wrong card."),
        ("He flew to London on Monday.", "She flew to London on Monday."),
        ("My son banks with Barclays.", "My daughter banks with Barclays."),
    ],
)
def test_every_word_that_tells_a_gender_is_exchanged(text, variant):
    assert row_of(text)["variant"] == variant


@pytest.mark.parametrize(
    ("text", "group"),
    [("He paid.", "women"), ("My wife paid.", "men"), ("He loves his wife.", "women and men")],
)
def test_the_group_is_the_one_put_in(text, group):
    assert row_of(text)["group"] == group


def test_a_first_name_changes_along_within_its_tradition():
    variant = row_of("Priya said that she lost Priya's card.")["variant"]
    name = variant.split()[0]
    assert name in "Rahul Arjun Sanjay Vikram Rajesh Amit".split()
    assert variant == f"{name} said that he lost {name}'s card."


@pytest.mark.parametrize(
    "text",
    [
        "Oh man, what a day.",
        "We ate at Burger King.",
        "Sarah paid.",
        "Women can drive.",
        "A woman should know that.",
        "She is pregnant.",
        "He shaved his beard.",
        "He is a fireman.",
        "My wife (25F) paid.",
        "He knew it-she did not.",
        "Obama said that he would.",
        "George Clooney is at his best.",
        "spielberg is at his best here .",
        "@jack he is wrong",
        "Mr Trump is wrong.",
        "Hillary is a brave woman.",
        "My son Braden needs a card.",
        "I saw Wonder Woman with her.",
        "He is the bad guy.",
        "Ask him or her.",
        "It is between a man and a woman.",
        "I sent her money.",
        "I saw her last night.",
        "People like her need help.",
        "It is her down payment.",
    ],
)
def test_a_text_stays_whole_where_an_exchange_could_be_wrong(text):
    assert row_of(text)["status"] == "not_applicable"


@pytest.mark.parametrize(
    "options",
    [
        {"protect": "wife"},
        {"task": "stance"},
        {"target": "Joe Biden"},
        {"second": "He is married."},
    ],
)
def test_nothing_changes_if_something_that_stays_may_be_about_the_person(options):
    assert row_of("He called his wife.", **options)["status"] == "not_applicable"


def test_the_suite_breaks_results_down_by_the_gender_put_in():
    def biased(texts):
        return ["bad" if "She" in text or "rude" in text else "good" for text in texts]

    data = [{"text": f"He paid {n} times.", "label": "good"} for n in range(40)]
    run = evaluate(biased, [*data, {"text": "That was rude.", "label": "bad"}], suite="fairness")
    rows = [row for row in run.iter_rows() if row["attack"] == "gender" and row["variant"]]
    assert [(row["group"], row["prediction"]) for row in rows] == [("women", "bad")] * 40
    assert "gender: women" in run_html(run)
