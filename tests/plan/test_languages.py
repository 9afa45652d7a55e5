"""The language of a file, and of each row in a mixed one."""

import logging
import sys

import pytest

from robuststance import InputError, evaluate, perturb
from robuststance.text.language import load_language
from robuststance.text.words import WORD

TEXTS = {
    "en": ["Where is my parcel?", "I want to change my address.", "The app crashes every time."],
    "de": ["Wo ist mein Paket?", "Ich möchte meine Adresse ändern.", "Konto nicht erreichbar"],
    "es": ["¿Dónde está mi pedido?", "Quiero cambiar mi dirección.", "Contraseña olvidada"],
    "fr": ["Où est mon colis ?", "Je voudrais changer mon adresse.", "Paiement refusé hier"],
    "it": ["Dove si trova il mio pacco?", "Vorrei cambiare indirizzo.", "Non riesco a entrare."],
    "pt": ["Onde está a minha encomenda?", "Quero mudar de endereço.", "Não consigo entrar."],
}


def rows_in(*codes):
    return [
        {"text": text, "label": f"intent_{number}", "lang": code}
        for code in codes
        for number, text in enumerate(TEXTS[code])
    ]


def model(texts):
    return [f"intent_{len(text) % 3}" for text in texts]


def attacks_by_language(data, **options):
    found = {row["lang"]: set() for row in data}
    for row in perturb(data, task="intent", **options):
        if row["status"] == "valid":
            found[data[row["id"]]["lang"]].add(row["attack"])
    return found


@pytest.mark.parametrize("code", ["en", "de", "es", "fr", "it"])
def test_it_is_detected_printed_and_stored(code, caplog):
    with caplog.at_level(logging.INFO, "robuststance"):
        run = evaluate(model, rows_in(code))
    assert run.summary()["settings"]["language"] == code
    assert f"Language: {load_language(code).name}" in caplog.text


def test_an_english_file_does_not_load_the_detector(monkeypatch):
    monkeypatch.setitem(sys.modules, "py3langid", None)
    assert evaluate(model, rows_in("en")).summary()["settings"]["language"] == "en"


def test_each_row_of_a_mixed_file_gets_words_of_its_own_language():
    data = rows_in(*TEXTS)
    courteous = set()
    for row in perturb(data, ["courtesy", "request", "synonym"], task="intent", draws=4):
        if row["status"] == "valid":
            language = load_language(data[row["id"]]["lang"])
            added = set(WORD.findall(row["variant"])) - set(WORD.findall(row["text"]))
            assert all(language.is_word(w) for w in added if w.isalpha() and len(w) > 3), row
            courteous.add(language.code)
    assert courteous == {"en", "de", "es", "fr"}


@pytest.mark.parametrize("named", ["en", "de", "es", "fr"])
def test_with_a_named_language_other_rows_get_only_what_suits_any(named):
    found = attacks_by_language(rows_in(*TEXTS), language=named)
    assert "courtesy" in found.pop(named)
    assert all(attacks == {"typos", "informal"} for attacks in found.values())


def test_a_stray_row_keeps_its_negator_and_gets_no_english():
    data = [*rows_in("en") * 30, {"text": "Danke, nichts funktioniert", "label": "intent_0"}]
    rows = perturb(data, ["spelling:words=100%", "courtesy"], task="intent")
    typo, courtesy = (row for row in rows if row["id"] == 90)
    assert " nichts " in typo["variant"]
    assert courtesy["reason"] == "not English"


def test_by_compares_the_languages():
    summary = evaluate(model, rows_in("de", "es", "fr"), by="lang").summary()
    assert {summary["settings"]["language"], *summary["settings"]["other_languages"]} == {
        "de", "es", "fr"
    }  # fmt: skip
    assert {group["name"] for group in summary["breakdowns"]["by"]["lang"]["groups"]} == {
        "de",
        "es",
        "fr",
    }


def test_a_mixed_file_pools_the_blind_samples_of_its_languages():
    run = evaluate(model, rows_in("de", "fr"), "courtesy", task="intent")
    shown = run.summary()["settings"]["attacks"]["courtesy"]["validity"]
    samples = [load_language(code).table("validity")["intent"]["courtesy"] for code in ("de", "fr")]
    assert shown["judged"] == sum(sample["judged"] for sample in samples)
    assert shown["valid"] == sum(sample["valid"] for sample in samples)
    assert all(name in shown["data"] for name in ("German", "French"))


def test_a_baseline_decides_the_language(caplog):
    base = evaluate(model, rows_in("de"), "courtesy", task="intent")
    again = evaluate(model, rows_in("de") + rows_in("fr")[:1], baseline=base, language="fr")
    assert again.summary()["settings"]["language"] == "de"
    assert "Ignored --language" in caplog.text
    assert {row["id"] for row in again.iter_rows() if row["status"] == "valid"} == {0, 1, 2}


def test_a_suite_with_nothing_for_the_language_says_so():
    with pytest.raises(InputError, match="No attack of the suite 'meaning' suits"):
        perturb(rows_in("it"), suite="meaning")


@pytest.mark.parametrize(
    ("column", "labels", "task"),
    [
        ("label", ["positiv", "negativ", "neutral"], "sentiment"),
        ("label", ["Négatif", "Positif", "Neutre"], "sentiment"),
        ("label", ["ofensivo", "no ofensivo", "ofensivo"], "moderation"),
        ("label", ["Wirtschaft", "Politik", "Kultur"], "topic"),
        ("intención", ["a", "b", "a"], "intent"),
        ("label", ["Versand", "Konto", "Technikfrage"], "intent"),
    ],
)
def test_the_task_is_inferred_in_these_languages(column, labels, task):
    data = [{"text": text, column: label} for text, label in zip(TEXTS["de"], labels, strict=True)]
    run = evaluate(lambda texts: [labels[0]] * len(texts), data, "swap", label=column)
    assert run.summary()["settings"]["task"] == task


def test_normalize_reads_each_row_of_a_mixed_file_in_its_language():
    seen = set()

    def recording(texts):
        seen.update(texts)
        return model(texts)

    slips = ["Ich habe meine Rechnnug nicht bekommen.", "Yo tengo un probelma con el pedido."]
    data = rows_in("de", "es", "fr") + [{"text": text, "label": "intent_0"} for text in slips]
    evaluate(recording, data, "url", normalize=True)
    assert {
        "Ich habe meine Rechnung nicht bekommen.",
        "Yo tengo un problema con el pedido.",
    } <= seen
