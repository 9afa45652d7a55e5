"""Texts that `frame` and the citations must leave alone, each beside one that they take."""

import pytest
from variants import declined, variants

from robuststance.attacks.meaning.citation import Citation, CitationNegation
from robuststance.attacks.meaning.frames import Frame
from robuststance.core import Scope

STANCE = Scope(task="stance")


def framed(text, task="sentiment", language="en"):
    return variants(Frame(), text, Scope(task=task, language=language))


@pytest.mark.parametrize("tag", ["", " #food"])
@pytest.mark.parametrize(
    "opener", ["P.S.", "Either way,", "Either way", "In any case", "Guys,", "I mean", "Wooow"]
)
def test_no_opener_goes_before_the_texts_own(opener, tag):
    assert f"Honestly, I love this soup.{tag}" in framed(f"I love this soup.{tag}")
    assert all(one.startswith(opener) for one in framed(f"{opener} I love this soup.{tag}"))


@pytest.mark.parametrize(
    "text",
    [
        "Is the pool open at 9? #town",
        "The pool opens at 9. Who is coming? #town",
        "Freedom for all in 2030 #march",
        "Update: the pool opens at 9 #town",
        "The pool is a wonderful place at 9 #town",
    ],
)
def test_only_a_notice_is_given_for_information(text):
    assert "FYI: The pool opens at 9 #town" in framed("The pool opens at 9 #town")
    assert not [one for one in framed(text) if "FYI" in one or "Heads up" in one]


@pytest.mark.parametrize(
    "text", ["@ann_b It is late. Send me the file.", "@ann_b Your account has been closed."]
)
def test_nothing_goes_after_a_request_or_a_notice(text):
    found = framed(text, "moderation")
    assert found
    assert all(one.endswith(text[-12:]) for one in found)


@pytest.mark.parametrize(
    ("language", "remark", "news", "greeting"),
    [
        (
            "de",
            "Ich stehe schon wieder im Stau #A7",
            "Die Stadt sperrt die Brücke ab Montag #A7",
            "@x Ich wünsche dir frohe Ostern",
        ),
        (
            "es",
            "Estoy otra vez en un atasco #M30",
            "El ayuntamiento cierra el puente el lunes #M30",
            "@x Te deseo un feliz cumpleaños",
        ),
        (
            "fr",
            "Je suis encore dans les bouchons #A7",
            "La ville ferme le pont dès lundi #A7",
            "@x Je te souhaite un joyeux anniversaire",
        ),
    ],
)
def test_a_chatty_opener_suits_neither_news_nor_a_greeting(language, remark, news, greeting):
    assert framed(remark, language=language)
    assert framed(news, language=language) == framed(greeting, language=language) == set()


@pytest.mark.parametrize("attack", [Citation(), CitationNegation()])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Tolls are unfair. Buses are slow.", "more than one claim"),
        ("Tolls are unfair. They hurt the poor. They raise little.", "more than one claim"),
        ("Tolls raise money, but they hurt the poor.", "more than one claim"),
        ("Tolls are unfair" + " and they hurt the poor" * 6, "more than one claim"),
        ("Your sources are out of date.", "a remark to someone"),
        ("Actually, tolls are unfair.", "a remark to someone"),
        ("No, a toll is a tax on the poor.", "a remark to someone"),
        ("My opponent is wrong about tolls, I think.", "a remark to someone"),
        ("Tolls are unfair!!!", "a remark to someone"),
    ],
)
def test_only_a_single_claim_is_cited(attack, text, reason):
    assert variants(attack, "Tolls are unfair. They hurt the poor.", STANCE)
    assert variants(attack, "No toll is fair.", STANCE)
    assert declined(attack, text, STANCE).startswith(reason)
