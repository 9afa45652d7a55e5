import pytest
from support import REVIEWS

from robuststance import perturb


def flips(text, label="a", other="b", **options):
    data = [{"text": text, "label": label}, {"text": "Filler.", "label": other}]
    options = {"task": "sentiment", "opposite": f"{label}:{other}", "draws": 12, **options}
    rows = perturb(data, ["negation"], **options)
    return {row["variant"] for row in rows if row["id"] == 0 and row["status"] == "valid"}


@pytest.mark.parametrize(
    ("text", "flipped"),
    [
        ("The lighting is awful.", "The lighting is great."),
        ("An awful hotel.", "A great hotel."),
        ("THE SOUP WAS DELICIOUS", "THE SOUP WAS TASTELESS"),
        ("I loved every page of this book!", "I hated every page of this book!"),
        ("The staff were friendly and helpful.", "The staff were rude and unhelpful."),
        ("a warm , funny film .", "a cold , unfunny film ."),
        ("The kettle is easy to use.", "The kettle is hard to use."),
        ("The sequel is a disaster.", "The sequel is a triumph."),
        ("The soundtrack isn't very good.", "The soundtrack is very good."),
        ("The soundtrack is not bad.", "The soundtrack is bad."),
        ("i highly recommend it .", "i do not recommend it ."),
        ("The sequel misses the mark.", "The sequel hits the mark."),
        ("It is highly entertaining.", "It is very dull."),
        ("The zip doesn't work.", "The zip works perfectly."),
        ("Stale bread and rude staff.", "Fresh bread and friendly staff."),
        ("a stale , hollow sequel .", "an original , moving sequel ."),
        ("Works great, would buy again.", "Works poorly, would not buy again."),
        ("Cheap and flimsy.", "Sturdy and durable."),
        ("Disgusting bathroom.", "Spotless bathroom."),
        ("Reasonable prices and fast service.", "Outrageous prices and slow service."),
        (
            "The pool was lovely and the staff were kind.",
            "The pool was terrible and the staff were rude.",
        ),
        ("Awful hotel. I won't be back.", "Great hotel. I will definitely be back."),
        ("i wo n't order from them again .", "i will definitely order from them again ."),
        ("I regret buying this.", "I am so glad I bought this."),
        ("Waste of money.", "Worth every penny."),
        ("Not as described.", "Exactly as described."),
        ("Five stars!", "One star!"),
        ("My dog hates it.", "My dog loves it."),
        ("Pretty terrible stuff.", "Pretty good stuff."),
    ],
)
def test_each_opinion_becomes_its_opposite(text, flipped):
    assert flipped in flips(text)


def test_blame_is_never_merely_denied():
    assert flips("The lighting is awful.") == {
        "The lighting is great.",
        "The lighting is excellent.",
    }


@pytest.mark.parametrize(
    "text",
    [
        "They should try harder next time.",
        "He will come clean.",
        "It is best that way.",
        "I loved the first half, but the ending is a mess.",
        "The script is clever and the cast shines.",
        "The plot is dull and the acting is execrably self-regarding.",
        "A story about a rude waiter.",
        "The film is too sweet.",
        "Is it good?",
        "Great phone 😍",
        "Great phone #blessed",
        "Good morning, everyone.",
        "We are moving into the flat.",
        "The room is warm.",
        "A dull hour of desperate comedy.",
        "It could have been great.",
        "A great film, 9/10.",
        "Needless to say, it is here.",
        "It treats you badly.",
        "It manages to be sweet.",
        "It is better than a bad film.",
        "Poor quality, fell apart quickly.",
        "Love this blender, use it every morning.",
        "Great shoes. I wear them daily.",
        "Exactly what I needed, thanks!",
        "Horrible hotel with bedbugs.",
        "Great hotel with a pool.",
        "Spacious room and palatial gardens.",
        "Annoying ads every minute.",
        "A real classic, ten out of ten!",
        "Great phone, 5 stars",
        "Used to be good.",
        "Will return.",
        "I will go back to my old app.",
        "I can't recommend it more.",
        "Very highly recommended.",
        "It isn't very comfortable at all.",
        "It is not perfect.",
        "The cold noodles were awful.",
        "Poor me.",
        "It is great, " + "and it is here, " * 6 + "and it is new.",
    ],
)
def test_the_rest_is_declined(text):
    assert flips(text) == set()


def test_praise_under_a_negative_label_is_left_as_irony():
    assert flips("What a great idea.", "positive", "negative")
    assert not flips("What a great idea.", "negative", "positive")


def test_a_phrase_must_agree_with_the_label_too():
    assert flips("Wouldn't buy again.", "negative", "positive")
    assert not flips("Wouldn't buy again.", "positive", "negative")


def test_a_protected_opinion_declines_the_row():
    assert not flips("A smart, witty play.", protect="witty")


def test_a_stance_is_still_negated():
    assert "The plan is not good." in flips("The plan is good.", task="stance")


def test_the_default_suite_flips_reviews_and_no_other_task_but_stances():
    def flipped(task):
        rows = perturb(REVIEWS, task=task)
        return sum(row["kind"] == "flip" and row["status"] == "valid" for row in rows)

    assert flipped("sentiment") >= 20
    assert flipped("intent") == flipped("moderation") == flipped("topic") == 0


def test_a_text_among_posts_is_not_flipped():
    data = [{"text": "A great day.", "label": "a"}, {"text": "@ann_b no", "label": "b"}]
    rows = perturb(data, ["negation"], task="sentiment", opposite="a:b")
    assert "a post" in next(iter(rows))["reason"]
