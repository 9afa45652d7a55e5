from dataclasses import dataclass

from robuststance import WordAttack, perturb


@dataclass(kw_only=True)
class Labelled(WordAttack):
    name = "labelled"

    def rewrites(self, word):
        assert isinstance(word, str)
        yield word
        yield f"{word}-{word.language.code}"


def test_a_word_is_a_string_that_knows_its_language():
    rows = [{"text": "Rechnung", "label": "a"}, {"text": "nicht", "label": "b"}]
    made = perturb(rows, [Labelled()], language="de")
    assert [row["variant"] for row in made] == ["Rechnung-de", None]
