import pytest

from robuststance.core import Edit, InputError, Scope
from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.passage import Passage, protect_pattern


def open_words(text, *protect):
    scope = Scope(protect=tuple(map(protect_pattern, protect)))
    return [word.text for word in Passage(text, scope).words]


def test_addresses_tags_and_numbers_are_protected():
    text = "see https://a.io/tax www.tax.org ann@tax.org @ann_b #NoTax 3.5% COVID-19 [SEP] </s> now"
    assert open_words(text) == ["see", "now"]


@pytest.mark.parametrize(
    ("protect", "text", "left"),
    [
        ("tax", "Tax, taxation and TAX", ["taxation", "and"]),
        ("new york", "New  York is new", ["is", "new"]),
        ("o'neil", "O’Neil won", ["won"]),
        (r"tax\w*", "Tax taxation", ["Tax"]),
        ("(?i)gun|ban", "BAN guns now", ["now"]),
        ("x*", "ban tax", ["ban"]),
        ("校服", "禁止校服 now", ["now"]),
    ],
)
def test_protect(protect, text, left):
    assert open_words(text, protect) == left


@pytest.mark.parametrize("pattern", ["(tax", "[a-", "*", "", "  "])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="--protect"):
        protect_pattern(pattern)


@pytest.mark.parametrize(
    ("edit", "accepted"),
    [
        (Edit(8, 8, " too"), True),
        (Edit(8, 8, "es"), False),
        (Edit(8, 9, ""), False),
        (Edit(4, 4, "the "), True),
        (Edit(4, 4, "the"), False),
        (Edit(3, 4, ""), False),
        (Edit(6, 6, " "), False),
        (Edit(0, 3, "end"), True),
        (Edit(13, 17, "soon"), False),
    ],
)
def test_an_edit_may_not_touch_or_join_protected_text_or_leave_the_window(edit, accepted):
    assert Passage("ban #tax now okay", Scope(window=3)).accepts(edit) is accepted


@pytest.mark.parametrize(
    "text",
    [
        "Wow.",
        "Uniforms limit self-expression",
        "lol smh #SemST",
        "u r gonna luv dis",
        "People die in Los Angeles",
        "A naïve café owner",
        "Hillary 2016!",
        "🙂",
    ],
)
def test_english(text):
    assert ENGLISH.recognises(text)


@pytest.mark.parametrize(
    "text",
    [
        "Die Regierung hat recht.",
        "Le gouvernement a raison.",
        "Los impuestos son malos",
        "Questo film è bellissimo",
        "Dit is een goede film",
        "Podatki są zbyt wysokie",
        "Hallitus tekee hyvää työtä",
        "Это плохой закон #tax",
        "我们应该禁止校服",
    ],
)
def test_not_english(text):
    assert not ENGLISH.recognises(text)


@pytest.mark.parametrize(
    "markup",
    [
        '<span class="small print" title="read this">',
        "<br />",
        "<!-- some hidden words -->",
        "&nbsp;&mdash;",
        "[our privacy policy](/legal)",
        "`make install clean`",
        "```\nmake install\n```",
        "<code>make install clean</code>",
        "{{ first name }}",
        "{name}",
    ],
)
def test_markup_stays_whole(markup):
    assert open_words(f"read {markup} first") == ["read", "first"]


def test_brackets_and_quotes_that_are_no_markup_are_left_open():
    text = "less < more and more > less , `` one '' or `` two '' [ sic ] ( yes )"
    assert " ".join(open_words(text)) == "less more and more less one or two sic yes"
