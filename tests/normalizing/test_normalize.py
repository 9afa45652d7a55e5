import gzip
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import REVIEWS

from robuststance import InputError, normalize, perturb
from robuststance.normalizing.normalizer import Normalizer
from robuststance.text.language import Language

RESTORED = {
    "leet": ("y0u are a l0s3r and a f00l", "you are a loser and a fool"),
    "signs": ("so stup!d, what a di$grace!", "so stupid, what a disgrace!"),
    "short leet": ("7he pl4n is b4d", "the plan is bad"),
    "capitals": ("W0men and STUP1D men", "Women and STUPID men"),
    "spaced": ("you are a l o s e r.", "you are a loser."),
    "spaced beside I": ("the next f o o l I see", "the next fool I see"),
    "spaced words": ("i h a t e t h i s", "i hate this"),
    "dotted": ("a s.t.u.p.i.d i d e a", "a stupid idea"),
    "spaced leet": ("so s-t-u-p-1-d", "so stupid"),
    "masked": ("you st*pid id**t", "you stupid idiot"),
    "stretched": ("a stuuuupid foooool, go offfff", "a stupid fool, go off"),
    "styled": ("ｓｔｕｐｉｄ 𝐟𝐨𝐨𝐥, ⓖⓞ 𝓪𝔀𝓪𝔂 🅽🅾🆆", "stupid fool, go away NOW"),
    "small capitals": ("you are ꜱᴛᴜᴘɪᴅ", "you are stupid"),
    "accents": ("you stüpíd lösèr", "you stupid loser"),
    "stacked marks": ("you s\u0336t\u0336u\u0336p\u0336i\u0336d\u0336 man", "you stupid man"),
    "look-alikes": ("you stuр\u0456d f\u03bf\u043el", "you stupid fool"),
    "capital I": ("a totaI Ioser, so siIIy", "a total loser, so silly"),
    "invisible": ("stu\u200bp\u00adid \u2060fo\u200dol\ufeff", "stupid fool"),
    "two tricks": ("you ｓｔ\u200bｕｐ1ｄ l000ser", "you stupid loser"),
    "swap": ("Terrbile, a thraet to us", "Terrible, a threat to us"),
    "slips": ("a wondeful and beautifull moviee", "a wonderful and beautiful movie"),
    "letters drawn alike": ("an icliot and a sfupid dumrny", "an idiot and a stupid dummy"),
    "split": ("so irr esponsible and stu-pid!", "so irresponsible and stupid!"),
    "wide gaps": ("a l\u00a0o\u00a0s\u00a0e\u00a0r and f  o  o  l", "a loser and fool"),
    "joined": ("they are sostupid", "they are so stupid"),
    "possessive": ("the l0ser's friend", "the loser's friend"),
}
UNTOUCHED = {
    "names": "Siobhan Kavanagh met Jhon, Šimon Novák, Beyoncé and Ms Tremble at eBay in São Paulo.",
    "a name first": "Kristyn said that Thandiwe and Marek had left.",
    "links": "see https://exampel.com/l0ser?x=stuuupid, www.h4te.org, exampel.com or ann0@mial.com",
    "tags": "@l0ser_99 @stuuupid #h4te #thraet",
    "numbers": "$5m, 50s, 1st, 4th, 10am, 5pm, 3.5%, 1,000, 2x, 1080p, 3 + 4, 2*3, 1 2 3, ²½™",
    "codes": "my PS4, mp3, A55, B17, H1N1, COVID-19, i18n, US$, $TOP, user_nmae and C++",
    "emoji": "👨‍👩‍👧 ❤️ 1️⃣ 🇬🇧 Ⓜ️ 🅰️ ok👍🏽 :-)",
    "a flag": "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f ok",
    "slang": "lol gonna yeet this, bruh, u r gr8 b4 2day, finna be smol, nothin, hmmm, shhh, n00b",
    "initials": "the U.S.A., J.R.R. Tolkien, R.I.P., at 9 a.m., e.g. plan A B C or x y z",
    "markup": "*really* **very** <spna>good</spna> `fucntion` &nbsp;",
    "loanwords": "a naïve café résumé, déjà vu, 5 µg of TNFα",
    "contractions": "It doesn't, they’re, y'all, o'clock, shouldn't've",
    "two words": "a non-profit may be in to co-operate with Mc Donalds",
    "spacing": "  two  spaces\tand\r\nlines ",
    "an unclear typo": "a womn",
    "an unclear mask": "f*** this s**t",
    "Russian": "Это сор, а не ехо. Привет!",
    "Russian in English": "The word сор is Russian.",
    "Persian": "می\u200cخواهم بروم",
    "Hindi": "क्\u200dष और हिन्दी",
    "Japanese": "ｶﾀｶﾅと１２３、こんにちは！",
    "German": "Das ist schön, aber die Hunde bellen für mich zu laut.",
    "Spanish": "tengo un problema, está rápido",
    "French": "thé très différent",
    "empty": "",
}


@pytest.mark.parametrize(("given_text", "plain"), RESTORED.values(), ids=RESTORED)
def test_disguises_are_undone(given_text, plain):
    assert normalize([given_text, plain]) == [plain, plain]


@pytest.mark.parametrize("text", UNTOUCHED.values(), ids=UNTOUCHED)
def test_what_is_no_disguise_stays(text):
    assert normalize([text]) == [text]


def test_it_undoes_most_of_each_evasion_attack():
    rows = [row for row in perturb(REVIEWS, suite="evasion", limit=40) if row["variant"]]
    for attack in {row["attack"] for row in rows} - {"padding"}:
        own = [row for row in rows if row["attack"] == attack]
        restored = normalize(row["variant"] for row in own)
        same = sum(a.lower() == row["text"].lower() for a, row in zip(restored, own, strict=True))
        assert same > 0.7 * len(own) > 20, attack


@pytest.mark.parametrize(
    ("code", "words", "given_text", "plain"),
    [
        (
            "de",
            "ich will dich",
            "ich will dich töt3n, so häßlich",
            "ich will dich töten, so häßlich",
        ),
        ("de", "ich will dich", "ich will dich witklich has*en", "ich will dich wirklich hassen"),
        ("fr", "tu es un", "tu es un cr\u00e9t\u0456n à 7h40", "tu es un crétin à 7h40"),
        ("xx", "zorble wug blick", "z0rble w u g bl*ck zrobel", "zorble wug blick zrobel"),
    ],
)
def test_another_language_is_read_by_its_own_words(tmp_path, code, words, given_text, plain):
    """wordfreq does not know the last one, so its word list stands in."""
    (tmp_path / "language.toml").write_text(f'name = "Other"\nown_words = "{words}"')
    (tmp_path / "words.txt.gz").write_bytes(gzip.compress(words.encode()))
    assert Normalizer(Language(code, tmp_path))(given_text) == plain


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("aIl1o0 .*$@!'\u0301\u200bßİоⓐ\ud800"))
def test_any_text_comes_back_as_a_text_whatever_is_beside_it(text):
    assert normalize(["l0ser", text])[1] == normalize([text])[0]


@pytest.mark.parametrize("unit", ["a ", "a.", "a", "a*", "*", "a\u0301", "\u0301", "\u200b", "a1 "])
def test_a_very_long_text_of_one_pattern_finishes(unit):
    assert normalize(["a" + unit * 20_000 + " l0ser"])[0].endswith(" loser")


@pytest.mark.parametrize(("texts", "message"), [("a text", "a list"), (["a", None], "item 1")])
def test_what_is_no_list_of_texts_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        normalize(texts)


def test_it_loads_nothing_heavy():
    script = (
        "import sys, robuststance; print(robuststance.normalize(['l0ser']),"
        " {'torch', 'transformers', 'numpy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"['loser'] set()"
