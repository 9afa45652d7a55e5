"""German, Spanish and French: each attack writes the text's own language."""

import unicodedata

import pytest
from attack_support import outcomes

from robuststance import evaluate, perturb
from robuststance.attacks.language_folder import check_folder
from robuststance.attacks.templates import TextTemplate
from robuststance.core import Scope
from robuststance.text.language import load_language
from robuststance.text.words import WORD

CODES = ("de", "es", "fr")
NEGATED = {
    "de": ("Das Paket ist leider nicht angekommen und niemand antwortet.", ["nicht", "niemand"]),
    "es": ("El paquete nunca llegó y nadie contesta el teléfono.", ["nunca", "nadie"]),
    "fr": ("Le colis n'est jamais arrivé et personne ne répond.", ["n'est", "jamais", "personne"]),
}


def made(spec, text, code, task="other"):
    return outcomes(spec, text, Scope(language=code, task=task))


@pytest.mark.parametrize("code", CODES)
def test_a_shipped_folder_passes_the_checks_of_a_users_and_has_its_licence(code):
    language = load_language(code)
    check_folder(language)
    assert "Attribution-ShareAlike" in (language.folder / "words.NOTICE").read_text("utf-8")


def test_the_folders_are_small():
    files = [path for code in CODES for path in load_language(code).folder.rglob("*.*")]
    assert sum(path.stat().st_size for path in files) < 5_000_000


@pytest.mark.parametrize("code", CODES)
def test_banks_hold_only_words_of_their_language(code):
    language, written = load_language(code), list(load_language(code).table("padding")["sentences"])
    for name in language.tables:
        if name.startswith("templates/"):
            for group in language.table(name), *language.table(name).get("group", ()):
                for source in *group.get("seen", ()), *group.get("unseen", ()):
                    template = TextTemplate.parse(source)
                    written.append(f"{template.before} {template.after}")
    words = {word for text in written for word in WORD.findall(text.replace("'", " "))}
    unknown = {word for word in words if len(word) > 3 and not language.is_word(word)}
    assert len(words) > 200
    assert unknown <= {"Rebonjour", "Quelqu"}


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("spec", ["spelling", "drop", "double", "split", "leet", "masked"])
def test_negators_are_spared(code, spec):
    text, negators = NEGATED[code]
    variants = made(spec, text, code)
    assert variants
    assert all(word in variant.split() for variant in variants for word in negators)


@pytest.mark.parametrize(
    ("code", "text", "slip", "real_word"),
    [
        ("de", "Die Katze", "Die Katue", None),
        ("de", "Das Lied", "Das Lued", "Das Leid"),
        ("es", "El calor", "El cañor", None),
        ("es", "El cuatro", "El cautro", "El cuarto"),
        ("fr", "La table", "La tzble", None),
        ("fr", "Le lion", "Le lipn", "Le loin"),
    ],
)
def test_typos_use_the_keyboard_and_the_word_list(code, text, slip, real_word):
    variants = made("spelling", text, code)
    assert slip in variants
    assert real_word not in variants


def test_german_typos_spare_unlisted_words_unless_there_is_no_other():
    text = "Wir fahren nach Anröchtenau"
    assert all(variant.endswith("Anröchtenau") for variant in made("spelling", text, "de"))
    assert made("spelling", "Ich bin in Anröchtenau", "de")
    assert not all(variant.endswith("Anröchtenau") for variant in made("leet", text, "de"))


@pytest.mark.parametrize(
    ("code", "text", "variant"),
    [
        ("de", "#Bahn Der Zug fällt aus: http", "#Bahn Der Zug fällt aus. Mehr dazu: http"),
        ("de", "#Bahn Fällt der Zug aus? http #x", "#Bahn Fällt der Zug aus? Mehr dazu: http #x"),
        ("es", "#Renfe El tren sale tarde - http", "#Renfe El tren sale tarde. Más aquí: http"),
        (
            "fr",
            "#sncf Le train est annulé https://a.fr/b via @x",
            "#sncf Le train est annulé. Plus d'infos : https://a.fr/b via @x",
        ),
        ("de", "@x Danke, das hilft!", "@x Oh, danke, das hilft!"),
        ("es", "@x Qué día tan largo", "@x Ay, qué día tan largo"),
    ],
)
def test_frames_for_posts(code, text, variant):
    assert variant in made("frame", text, code, "sentiment")


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("de", "#Bahn Der neue Plan steht auf http"),  # The link is part of the sentence.
        ("fr", "#sncf Les horaires sont sur http"),
        ("fr", "Transports : le train est en retard @x"),  # A second label.
    ],
)
def test_a_frame_that_would_read_oddly_is_declined(code, text):
    assert made("frame", text, code, "sentiment") == set()


@pytest.mark.parametrize(
    ("code", "text", "typed"),
    [
        ("de", "Ärger über die GRÜNE Straße", "Aerger ueber die GRUENE Strasse"),
        ("es", "¿Cuándo llega el niño, mamá?", "Cuando llega el niño, mamá?"),
        ("fr", unicodedata.normalize("NFD", "Ça a été très cher"), "Ca a ete tres cher"),
    ],
)
def test_accents_are_left_off(code, text, typed):
    rows = perturb([{"text": text, "label": "a"}], "unaccented", language=code, draws=8)
    assert typed in {row["variant"] for row in rows if row["status"] == "valid"}


@pytest.mark.parametrize(
    ("code", "spec", "text", "variant"),
    [
        ("de", "synonym", "Vielleicht ist es zu spät.", "Eventuell ist es zu spät."),
        ("de", "chat", "Das ist vielleicht zu spät.", "Das ist vllt zu spät."),
        ("de", "misspelling", "Das ist vielleicht zu spät.", "Das ist vieleicht zu spät."),
        ("de", "courtesy", "Wo ist mein Paket?", "Hallo, wo ist mein Paket?"),
        ("de", "courtesy", "Paket ist nicht da.", "Hallo! Paket ist nicht da."),
        ("de", "request", "Können Sie mich anrufen?", "Könnten Sie mich anrufen?"),
        ("es", "synonym", "Todavía no ha llegado.", "Aún no ha llegado."),
        ("es", "courtesy", "¿Dónde está el pedido?", "Hola, ¿dónde está el pedido?"),
        ("es", "request", "Quiero pagar el recibo.", "Me gustaría pagar el recibo."),
        ("fr", "synonym", "Il est parfois en retard.", "Il est quelquefois en retard."),
        ("fr", "courtesy", "où est mon colis ?", "bonjour, où est mon colis ?"),
        ("fr", "courtesy", "J'ai perdu mon colis.", "Bonjour, j'ai perdu mon colis."),
        ("fr", "request", "Pouvez-vous me rappeler ?", "Pourriez-vous me rappeler ?"),
    ],
)
def test_rewordings(code, spec, text, variant):
    assert variant in made(spec, text, code, "intent")


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("de", "Das ist nicht oft so."),  # A condition on the word before.
        ("de", "Wir sehen heute Fast and Furious im Kino."),  # A title.
        ("de", "Das ist ein fast-food Laden."),
        ("fr", "La vie de nombreux oiseaux en dépend."),  # This "de" is "of".
        ("es", "Lo hizo solo y de inmediatez no hablo."),
        ("es", "Lo vio y de inmediato salió."),  # It would have to be "e inmediatamente".
        ("fr", "Il dit que tout de suite est trop tôt."),  # And this "qu'immédiatement".
    ],
)
def test_a_synonym_that_would_break_the_sentence_is_declined(code, text):
    assert made("synonym", text, code) == set()


@pytest.mark.parametrize(
    ("code", "text", "labels"),
    [
        ("de", "Die neue Steuer ist einfach ungerecht.", ("dafür", "dagegen")),
        ("es", "El nuevo impuesto es muy injusto.", ("a favor", "en contra")),
        ("fr", "Cette nouvelle taxe est très injuste.", ("pour", "contre")),
    ],
)
def test_the_default_suite_for_a_stance(code, text, labels):
    rows = list(perturb([{"text": text, "label": label} for label in labels]))
    valid = {row["attack"]: row for row in rows if row["status"] == "valid" and row["id"] == 0}
    assert {"typos", "tautology", "citation", "citation-negation"} <= valid.keys()
    assert "negation" not in {row["attack"] for row in rows}
    assert valid["citation-negation"]["expected"] == labels[1]
    assert f'"{text}"' in valid["citation"]["variant"]
    assert "false" not in valid["tautology"]["variant"]


@pytest.mark.parametrize(
    ("code", "text", "word"),
    [
        ("de", "Du bist ein dummer Versager und alle wissen es.", "Versager"),
        ("es", "Eres un idiota y todos lo saben.", "idiota"),
        ("fr", "Tu es un menteur et tout le monde le sait.", "menteur"),
    ],
)
def test_evasion_the_search_and_the_defence(code, text, word):
    def filter_(texts):
        return ["toxic" if word.lower() in text.lower() else "ok" for text in texts]

    data = [{"text": text, "label": "toxic"}, {"text": NEGATED[code][0], "label": "ok"}]
    specs = ["search", "leet:words=100%", "spaced:words=100%", "accents:words=100%", "padding"]
    plain, defended = (evaluate(filter_, data, specs, normalize=on) for on in (False, True))
    assert plain.summary()["settings"]["language"] == code
    before, after = (
        {row["attack"]: row for row in run.iter_rows() if row["id"] == 0}
        for run in (plain, defended)
    )
    for spec in specs[:-1]:
        assert before[spec]["prediction"] == "ok"
    for spec in specs[1:]:
        assert after[spec]["prediction"] == "toxic"
    assert load_language(code).recognises(before["padding"]["variant"])
