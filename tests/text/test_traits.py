import pytest
from variants import declined, variants

from robuststance.attacks.meaning.citation import Citation
from robuststance.attacks.meaning.frames import Courtesy
from robuststance.attacks.meaning.paraphrase import Paraphrase
from robuststance.core import Scope
from robuststance.text.passage import Passage

KINDS = {
    "question": [
        "what happens to my money if the transfer fails",
        "Is it fair?",
        "hi is my parcel on its way",
        "@ann_b where did you park",
        "whats the time",
        "when does the shop close",
    ],
    "request": [
        "set an alarm for six",
        "play some jazz in the kitchen",
        "Book a table for two.",
        "Could you send me a new card?",
        "I'd like a refund",
        "next song please",
        "Don't call me again.",
    ],
    "statement": [
        "Change is slow.",
        "What we need is more time.",
        "When prices rise, people save.",
        "I like the ending.",
        "my parcel never arrived",
    ],
    "fragment": ["Medical concerns", "What a day!", "a warm , witty film . ", "🙂"],
    "story": ["I paid on Monday. Nothing came. Where is it?"],
}


@pytest.mark.parametrize(("kind", "text"), [(k, text) for k in KINDS for text in KINDS[k]])
def test_the_kind_of_a_text(kind, text):
    assert Passage(text, Scope()).kind == kind


def test_a_language_without_an_analyser_gets_the_templates_that_need_none(tmp_path):
    (tmp_path / "language.toml").write_text(
        'name = "Dutch"\nown_words = "de het is een"\nquestion_words = "waar hoe"\n'
    )
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / "citation.toml").write_text(
        """seen = ['Men zegt dat {text}. Klopt.', 'Iemand schreef: "{text}." Klopt.']"""
    )
    (tmp_path / "templates" / "courtesy.toml").write_text(
        '[[group]]\nwhen = "question"\nseen = ["{text}. Bedankt."]'
    )
    scope = Scope(language=str(tmp_path))
    claim, question = "De tol is een goed plan.", "waar is de kaart"
    assert variants(Citation(), claim, scope) == {f'Iemand schreef: "{claim}" Klopt.'}
    assert variants(Courtesy(), question, scope) == {"waar is de kaart? bedankt"}
    assert not variants(Courtesy(), claim, scope) | variants(Citation(), question, scope)
    assert declined(Paraphrase(), claim, scope) == "not made for Dutch"
