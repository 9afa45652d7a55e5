import pytest

from robuststance.text.english.tagging import TOKEN, tag


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I can't, and it's fine.", "I ca n't , and it 's fine ."),
        ("We’ve well-known O'Neill", "We ’ve well-known O'Neill"),
        ("@ann #NoTax 3.5% https://a.org/b?c", "@ann #NoTax 3.5 % https://a.org/b?c"),
        ("the kids' toys... DON'T", "the kids ' toys ... DO N'T"),
    ],
)
def test_tokens(text, tokens):
    assert TOKEN.findall(text) == tokens.split()


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("We should ban the guns.", "PRP MD VB DT NNS ."),
        ("The ban doesn’t work.", "DT NN VBZ RB VB ."),
        ("I support this new law.", "PRP VBP DT JJ NN ."),
        ("In 1999 we sent 12 well-known books.", "IN CD PRP VBD CD JJ NNS ."),
        ("", ""),
    ],
)
def test_tags(text, tags):
    assert tag(TOKEN.findall(text)) == tags.split()
