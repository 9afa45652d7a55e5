import pytest
from attack_support import outcomes

from robuststance import perturb
from robuststance.attacks.templates import TextTemplate
from robuststance.core import Scope
from robuststance.text.language import shipped_languages
from robuststance.text.words import find_words


def test_a_sentence_goes_before_or_after_in_the_writers_case():
    found = outcomes("context", "where is my parcel", Scope(task="intent"))
    assert "this is the third time i'm asking. where is my parcel" in found
    assert "where is my parcel? i'm in a bit of a hurry" in found


def test_who_reports_a_problem_does_not_say_that_they_ask():
    found = outcomes("context", "My card was declined.", Scope(task="intent"))
    assert "My card was declined. This is the second time I'm writing." in found
    assert not any("ask" in text for text in found)


def test_a_reply_keeps_its_mention_first():
    found = outcomes("context", "@sam you were right about it.", Scope(task="moderation"))
    assert found
    assert all(text.startswith("@sam ") for text in found)


def test_a_greeting_stays_alone():
    data = [{"text": "how are you", "label": "greeting"}, {"text": "pay my bill", "label": "pay"}]
    statuses = [row["status"] == "valid" for row in perturb(data, ["context"], task="intent")]
    assert statuses == [False, True]


@pytest.mark.parametrize("language", shipped_languages(), ids=lambda language: language.code)
def test_no_sentence_negates_praises_or_blames(language):
    loaded = language.listed("praise") | language.listed("blame")
    for group in language.table("templates/context")["group"]:
        for template in map(TextTemplate.parse, group["seen"] + group["unseen"]):
            words = find_words(f"{template.before} {template.after}".lower())
            assert not any(word in loaded or language.is_negator(word) for word in words), template
