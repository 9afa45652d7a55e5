"""A fourth language, added as a user would: the manual's own folder."""

import re
from pathlib import Path

import pytest

from robuststance import InputError, evaluate, perturb

MANUAL = Path(__file__).parents[3] / "docs" / "languages.md"
ROWS = [
    {"text": "Ik kan misschien niet betalen met mijn kaart", "label": "kaart"},
    {"text": "Waar is mijn pakket?", "label": "pakket"},
    {"text": "Where is the parcel that I ordered?", "label": "pakket"},
]


@pytest.fixture
def folder(tmp_path):
    files = re.findall(r"`nl/(\S+)`:\n\n```\w+\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    assert len(files) == 4
    for name, content in files:
        (tmp_path / "nl" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "nl" / name).write_text(content, "utf-8")
    return tmp_path / "nl"


def model(texts):
    return ["kaart" if "kaart" in text else "pakket" for text in texts]


def test_its_banks_and_negators_are_used(folder):
    rows = list(perturb(ROWS, language=folder, task="intent", draws=12))
    made = {(r["id"], r["attack"], r["variant"]) for r in rows if r["status"] == "valid"}
    assert (0, "synonym", "Ik kan wellicht niet betalen met mijn kaart") in made
    assert (1, "courtesy", "Hallo, waar is mijn pakket?") in made
    assert all(" niet " in variant for row, _, variant in made if row == 0)
    assert {attack for row, attack, _ in made if row == 2} == {"typos", "informal"}
    assert {row["attack"] for row in rows} == {"typos", "informal", "synonym", "courtesy"}


def test_evasion_and_normalize_need_nothing_more(folder):
    run = evaluate(model, ROWS[:2], "leet:words=100%", language=str(folder), normalize=True)
    assert [row["prediction"] for row in run.iter_rows()] == ["kaart", "pakket"]
    assert "kaart" not in next(run.iter_rows())["variant"]


def test_a_baselines_folder_is_read_only_if_it_is_named(folder, tmp_path):
    base = evaluate(model, ROWS, ["courtesy", "search"], language=folder, task="intent")
    assert base.summary()["settings"]["language"] == str(folder)
    with pytest.raises(InputError, match="name it with --language"):
        evaluate(model, ROWS, baseline=base)
    moved = folder.rename(tmp_path / "dutch")
    again = evaluate(model, ROWS, baseline=base, language=moved)
    assert [row["variant"] for row in again.iter_rows()] == [
        row["variant"] for row in base.iter_rows()
    ]


def test_a_baseline_is_replayed_without_its_folder(folder):
    base = evaluate(model, ROWS, "courtesy", language=folder, task="intent")
    (folder / "language.toml").write_text("not toml")
    again = evaluate(model, ROWS, baseline=base, normalize=True)
    assert [row["variant"] for row in again.iter_rows()] == [
        row["variant"] for row in base.iter_rows()
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("language.toml", None, "has no language.toml"),
        ("language.toml", "name = Dutch", r"language\.toml: Invalid value \(at line 1"),
        ("language.toml", 'negator = "niet"', "key 'negator'. Did you mean 'negators'"),
        ("language.toml", 'negators = ["niet"]', "'negators' must be one text"),
        ("language.toml", 'keyboard = "dvorak"', "'keyboard' must be one of qwerty"),
        ("language.toml", 'hyphenation = "zz"', "hyphenation names no dictionary"),
        ("language.toml", 'analyser = "os"', "'analyser' must be left out"),
        ("language.toml", 'listed_typos = "no"', "'listed_typos' must be true or false"),
        ("language.toml", "format = 2", "reads format = 1"),
        ("words.txt", None, "needs words.txt"),
        ("templates/curtesy.toml", "seen = []", "Did you mean 'templates/courtesy'"),
        ("templates/courtesy.toml", 'seen = ["Hallo"]', r"courtesy\.toml: The template 'Hallo'"),
        ("templates/courtesy.toml", 'seen = "Hallo {text}"', "'seen' must be a list"),
        ("templates/courtesy.toml", '[group]\nseen = ["Hoi {text}"]', r"as \[\[group\]\]"),
        ("templates/courtesy.toml", '[[group]]\nwhen = "embed"', "Did you mean 'embeds'"),
        ("synonyms.toml", '[[group]]\nrules = "a => b"', r"synonyms\.toml: The rule 'a => b'"),
        ("noise/chat.toml", 'even = ["ff"]', "'even' must be one text"),
        ("noise/unaccented.toml", 'ways = "e"', "'ways' must be a list such as"),
        ("padding.toml", "sentences = []", "'sentences' must be a list of one text or more"),
        ("language.toml", '[labels]\nstance = ["voor"]', "'labels.stance' must be one text"),
        ("templates/courtesy.toml", "[[group]]\nsen = []", "'group.0': 'sen'. Did you mean 'seen'"),
        ("templates/courtesy.toml", 'seen = [" "]', "'seen.0' must be one text .* not empty"),
        ("synonyms.toml", '[[group]]\nwhen = "story"', "'group.0' lacks rules"),
        ("noise/misspellings.toml", '"" = "a"', "no key is empty"),
        ("noise/hashtags.toml", 'plain = "a"', "lacks neutral"),
    ],
)
def test_a_mistake_is_named(folder, name, content, message):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).unlink() if content is None else (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        perturb(ROWS, language=folder)


def test_an_unknown_code_lists_the_choices():
    with pytest.raises(InputError, match="takes de, en, es, fr or a folder of your own; 'xx'"):
        perturb(ROWS, language="xx")
