import pytest
from click.testing import CliRunner
from support import REVIEWS, subject

from robuststance.cli.main import main
from robuststance.urls import by_host

URL = "https://me:secret@host.example/secret?a=secret#secret"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"{URL}: no such file.", "https://host.example/...: no such file."),
        (f"r:endpoint={URL},judge=a/b", "r:endpoint=https://host.example/...,judge=a/b"),
        (
            "'http://[::1]:80/a,b' and tcp://node:8786.",
            "'http://[::1]:80/...' and tcp://node:8786.",
        ),
        ("https:/host/a/run.json is missing", "https:/host/... is missing"),
        ("c:/runs/a", "c:/runs/a"),
    ],
)
def test_only_the_host_is_left(text, shown):
    assert by_host(text) == by_host(shown) == shown


@pytest.mark.parametrize("flag", ["--variants", "--baseline", "--suite", "--label-file", "--seed"])
def test_no_error_repeats_a_url(flag):
    for words in ([URL], [str(REVIEWS), flag, URL]):
        result = CliRunner().invoke(main, ["attack", subject("keyword_odds"), *words])
        assert result.exit_code == 2
        assert "secret" not in result.output
