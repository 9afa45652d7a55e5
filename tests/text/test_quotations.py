import time

import pytest

from robuststance.text.quotations import quotations


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('She said "go home" and "stay there" twice.', ['"go home"', '"stay there"']),
        ("She said “go home” twice.", ["“go home”"]),
        ("She said 'it's too late' twice.", ["'it's too late'"]),
        ("She said ‘it’s too late’ twice.", ["‘it’s too late’"]),
        ("She said ''go home'' twice.", ["''go home''"]),
        ("she said `` it 's late '' twice .", ["`` it 's late ''"]),
        ('"She said ""go home"" twice."', ['""go home""']),
        ('She said "go home and', ['"go home and']),
        ('"Go home," she said.', ['"Go home,"']),
        ('"The whole text is in marks."', []),
        ("The boys' den isn't the girls' den.", []),
        ("it 's the '90s , and the boys' den", []),
        ('A 12" pan and a 10" lid', []),
    ],
)
def test_quotations_are_found_with_their_marks(text, quoted):
    assert [text[span.start : span.stop] for span in quotations(text)] == quoted


@pytest.mark.parametrize("unit", ['"', " 'a", "“", "``", ' "a\n'])
def test_stray_marks_take_little_time(unit):
    started = time.process_time()
    quotations("x" + unit * 20_000)
    assert time.process_time() - started < 2
