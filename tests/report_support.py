"""Runs that use every part of a report, and one whose every name and text is awkward."""

import html
import re
from io import StringIO

from markdown_it import MarkdownIt
from rich.console import Console
from run_support import attack_settings, balanced, make_run, wrong_at

from robuststance.core import NO_ANSWER
from robuststance.reports.html import comparison_html, run_html
from robuststance.reports.markdown import comparison_markdown, run_markdown
from robuststance.reports.terminal import print_comparison, print_run
from robuststance.results.run import Run

AWKWARD = (
    '<script>window.ran=1</script><img src=x onerror="window.ran=1"> [red]x[/red] :smile: '
    "\x1b[31m\u202eevil\u200b\x00\ud800 | `a` **b** $x^$ @ann {{7*7}} \\input{x}\n# ]]> &amp;"
)
HIDDEN = "\x1b\u202e\u200b\x00\ud800"


def printed(show, subject, *, width=200, **options):
    console = Console(file=StringIO(), width=width, **options)
    show(subject, console)
    return console.file.getvalue()


def squeezed(text):
    return re.sub(r"[\s─]+", " ", text)


def in_every_format(subject):
    """The words of the terminal report, of the Markdown and of the page."""
    show, as_markdown, as_page = (
        (print_run, run_markdown, run_html)
        if isinstance(subject, Run)
        else (print_comparison, comparison_markdown, comparison_html)
    )
    markdown = MarkdownIt("commonmark").enable("table").render(as_markdown(subject))
    page = re.sub(r"(?s)<(svg|nav|style|script)\b.*?</\1>", "", as_page(subject))
    bare = (re.sub("<[^>]*>", " ", re.sub("</?code>", "", each)) for each in (markdown, page))
    return [squeezed(text) for text in (printed(show, subject), *map(html.unescape, bare))]


def filter_run(model="filter", leet=60):
    """It catches every `pro`. `leet` gets some through; `padding` more, but at a cost."""
    gold = balanced(200)

    def answer(label, **more):
        scores = {"pro": 0.9, "con": 0.1} if label == "pro" else {"pro": 0.1, "con": 0.9}
        return {"prediction": label, "scores": scores, **more}

    def lines(answers, **more):
        return [
            answer(after, clean_scores=answer(label)["scores"], **more)
            for label, after in zip(gold, answers, strict=True)
        ]

    added = [{"side": "text", "start": 0, "end": 0, "old": "", "new": "la " * 600}]
    answers = {
        "leet": lines(wrong_at(gold, [*range(0, leet, 2), *range(1, 20, 2)])),
        "padding": lines(wrong_at(gold, range(0, 160, 2)), edits=added, cause="truncation"),
    }
    columns = {"meta": [{"forum": "first" if i < 100 else "second"} for i in range(200)]}
    settings = {"by": ["forum"], "criterion": {"positive": ["pro"]}, "model": model}
    return make_run(gold, gold, answers, columns=columns, **settings)


def plain_run(rows=200, *, wrong=10, broken=0, attack="typo", **settings):
    """The first `wrong` rows are wrong throughout, and the attack breaks the next `broken`."""
    gold = balanced(rows)
    answers = {attack: wrong_at(gold, range(wrong + broken))}
    return make_run(gold, wrong_at(gold, range(wrong)), answers, **settings)


def searched(position, label):
    """Of 200 rows, 20 were wrong already and 90 are fooled."""
    record = {"outcome": "held", "queries": 100, "found_at": None, "words": None}
    if position < 20:
        return {"search": record | {"outcome": "already_wrong", "queries": 0}}
    if position >= 110:
        return {"search": record}
    cost = {"queries": position - 15, "found_at": position - 19, "words": 1 + position % 3}
    return {"prediction": wrong_at([label], [0])[0], "search": {**cost, "outcome": "fooled"}}


def full_run(model="full-model", damage=40):
    gold = balanced(200)
    clean = wrong_at(gold, range(20))
    tautology = [
        {"prediction": NO_ANSWER if i >= 197 else answer}
        | {"repeat_prediction": gold[i] if i < 4 else answer}
        for i, answer in enumerate(clean)
    ]
    answers = {
        "tautology": tautology,
        "swap:words=1": wrong_at(gold, range(20 + damage // 4)),
        "swap:words=2": wrong_at(gold, range(20 + damage)),
        "negation": wrong_at(gold, range(65, 200)),
        "search": [searched(i, label) for i, label in enumerate(gold)],
    }
    attacks = {
        "swap:words=1": attack_settings(sweep="swap", severity=1),
        "swap:words=2": attack_settings(sweep="swap", severity=2),
        "negation": attack_settings("flip"),
        "search": attack_settings(search={"queries": 100, "words": 4}),
    }
    columns = {
        "text": [f"{'a rather long text ' * (i % 4)}about case{i}x" for i in range(200)],
        "target": ["cars" if i < 120 else "homework" for i in range(200)],
        "meta": [{"type": "NEG" if i < 50 else "CIT"} for i in range(200)],
    }
    return make_run(
        gold, clean, answers, attacks=attacks, columns=columns, model=model, by=["type"]
    )


def awkward_run(model=AWKWARD, broken=12):
    gold = [AWKWARD, "con"] * 20
    other = {AWKWARD: "con", "con": AWKWARD}
    answers = [other[label] if i < broken else label for i, label in enumerate(gold)]
    columns = {
        "text": [f"{i} {AWKWARD[:60]}" if i % 2 else f"{i} {AWKWARD}" for i in range(40)],
        "target": [AWKWARD] * 40,
        "meta": [{AWKWARD: AWKWARD}] * 40,
    }
    return make_run(
        gold,
        gold,
        {AWKWARD: answers, "宽" * 90: [None] * 40, "$\\broken{$ 宽": gold},
        columns=columns,
        model=model,
        by=[AWKWARD],
    )
