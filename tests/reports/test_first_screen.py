"""What every format opens with, and what it says of each kind of run."""

import re
import shlex
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from report_support import filter_run, in_every_format, plain_run, printed, searched, squeezed
from run_support import SEARCH, attack_settings, balanced, make_run, search_line, wrong_at

from robuststance.cli.attack import command as attack
from robuststance.cli.invocation import invocation
from robuststance.cli.main import main
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.first_screen import run_screen
from robuststance.reports.content.next_steps import Invocation
from robuststance.reports.latex import comparison_latex
from robuststance.reports.terminal import print_comparison, print_run
from robuststance.results.comparison import compare
from robuststance.spec import JudgedValidity

GOLD = balanced(200)
MODEL = """
def shouts(texts):
    return ["pro" if "splendid" in text else "con" for text in texts]
"""


def opening(run):
    return squeezed(printed(print_run, run)).partition("Details")[0]


def screen(run):
    return run_screen(run, Breaks(run), None)


def headlines(run):
    return {headline.title: headline.value.text for headline in screen(run).headlines}


def every(step, start=0):
    return wrong_at(GOLD, range(start, 200, step))


def fifth(**settings):
    answers = {"swap": every(5), "url": GOLD, "hashtag": GOLD}
    return make_run(GOLD, GOLD, answers, model="fifth", **settings)


def cancel():
    answers = {"swap": every(5, 1), "url": every(5), "hashtag": every(5)}
    return make_run(GOLD, every(5), answers, model="cancel")


def flat():
    answers = ["pro", "con"] + ["pro"] * 198
    return make_run(GOLD, answers, dict.fromkeys(["swap", "url", "hashtag"], answers), model="flat")


@pytest.mark.parametrize("make", [fifth, lambda: compare([fifth(), cancel()])])
def test_every_format_asks_three_questions_in_order_before_any_resilience(make):
    for text in in_every_format(make()):
        text = text[text.index("How often does a harmless edit break a right answer?") :]
        assert text.index("Where?") < text.index("What next?") < text.index("Resilience")
        assert "robuststance " in text[text.index("What next?") :][:200]


def test_a_weak_attack_is_not_diluted_by_harmless_ones():
    assert screen(fifth()).verdict.tone == "bad"
    assert list(headlines(fifth()).values()) == ["6.7%", "20.0%", "20.0%", "200", "100.0"]
    assert re.search(r"Worst attack 20.0% \(\S+ to \S+\) swap .* 200 of 200", opening(fifth()))


def test_fixed_rows_do_not_put_100_beside_not_robust():
    assert cancel().summary()["resilience"]["relative"] == 100
    assert headlines(cancel())["Worst attack"] == "25.0%"
    assert "100.0" not in opening(cancel())


def test_a_search_that_succeeds_stands_beside_a_flip_rate_of_0():
    answers = {"swap": every(1)[:20] + GOLD[20:], "search": [*map(searched, range(200), GOLD)]}
    text = opening(make_run(GOLD, wrong_at(GOLD, range(20)), answers, attacks=SEARCH))
    assert "a search finds edits that fool it" in text
    assert "Flip rate 0.0%" in text
    assert "Search success 50.0%" in text


def test_untouched_rows_are_not_counted_as_tested():
    text = opening(make_run(GOLD, GOLD, {"x": ["con"] + [None] * 199}))
    assert "Flip rate 100.0%" in text
    assert "Rows tested 1 of 200" in text


def test_partial_and_the_paper_suite_lead_with_resilience():
    runs = fifth(), fifth(partial=True), fifth(suite="paper")
    leading = [screen(run).headlines[0].title for run in runs]
    assert leading == ["Flip rate", "Partial resilience", "Resilience"]


def test_a_comparison_goes_by_harm_and_crowns_no_useless_model():
    comparison = compare([cancel(), flat(), fifth()])
    text = squeezed(printed(print_comparison, comparison))
    assert re.search(
        r"1. fifth 6.7%.*2. cancel 8.3%.*3. flat\* 0.0%.*\* Does not beat chance", text
    )
    latex = comparison_latex(comparison)
    assert re.search(
        r"fifth & \\textbf\{6.7\} \{\\scriptsize\[.*\]\} & swap 20.0 & 20.0 & 200", latex
    )
    assert re.search(r"swap & 100.0 & \\textbf\{20.0\} .* & 25.0 .* & 0.0 ", latex)
    assert r"\textbf{93.33} (100.00) & 100.00 (80.00) & 100.00$^\dagger$ (34.43)" in latex
    assert latex.count(r"$^\dagger$Does not beat chance") == 3
    assert "fifth does not differ significantly from cancel" in latex


def test_an_attack_that_changes_no_answer_does_no_damage():
    runs = [plain_run(wrong=wrong, model=str(wrong)) for wrong in (40, 80)]
    text = squeezed(printed(print_comparison, compare(runs)))
    assert "flip rate damage potency" in text
    assert "typo 0.0% 0.0 30.0" in text


def test_many_classes_show_the_worst_and_their_confusions():
    gold = [f"class{i % 77}" for i in range(770)]
    answers = ["class1" if label == "class70" else label for label in gold]
    for text in in_every_format(make_run(gold, gold, {"typo": answers})):
        assert "class70 (100.0%)" in text
        assert "class70 → class1 (10)" in text
        assert text.count("class76") < 25


def test_the_words_that_break_rows_are_named():
    texts = [f"a {'superb' if i % 10 == 0 else 'decent'} film {i}" for i in range(200)]
    edit = {"edits": [{"side": "text", "start": 3, "end": 4, "old": "", "new": "x"}]}
    answers = [{"prediction": answer, **edit} for answer in every(10)]
    run = make_run(GOLD, GOLD, {"typo": answers}, columns={"text": texts})
    assert dict(screen(run).places)["Words"] == "superb (broke 20 of 20)"


def test_the_words_are_counted_over_all_rows_of_a_large_run():
    gold = balanced(9_000)
    texts = [f"a {'superb' if i >= 8_990 else 'decent'} film {i}" for i in range(9_000)]
    edit = {"edits": [{"side": "text", "start": 3, "end": 4, "old": "", "new": "x"}]}
    answers = [{"prediction": one, **edit} for one in wrong_at(gold, [0, *range(8_990, 9_000)])]
    run = make_run(gold, gold, {"typo": answers}, columns={"text": texts})
    assert "superb (broke 10 of 10)" in opening(run)


def test_passing_the_rules_is_not_shown_as_validity():
    sample = {"valid": 97, "judged": 100, "data": "Reviews"}
    attacks = {"paraphrase": attack_settings(validity=JudgedValidity(**sample))}
    run = make_run(
        GOLD, GOLD, {"paraphrase": GOLD, "citation": GOLD}, attacks=attacks, task="topic"
    )
    for text in in_every_format(run):
        assert re.search(r"paraphrase [^a-z]*to[^a-z]* 97 of 100 citation .* no sample", text)
        assert "passed our rules is not validity" in text
        assert "for the task topic, from Reviews, model-labelled" in text
        assert "robuststance audit" in text


def test_frames_and_rewordings_have_a_flip_rate_each():
    answers = {"citation": every(5), "tautology:bank=all": GOLD, "paraphrase": every(4)}
    families = dict(zip(answers, ["frame", "frame", "rewording"], strict=True))
    attacks = {name: attack_settings(family=family) for name, family in families.items()}
    run = make_run(GOLD, GOLD, answers | {"swap": every(2), "synonym": every(2)}, attacks=attacks)
    for text in in_every_format(run):
        assert re.search(r"frames around the text 10.0% .* rewordings of it 25.0%", text)
        assert "Frames: citation, tautology:bank=all. Rewordings: paraphrase." in text


def test_a_command_with_a_long_word_can_be_pasted():
    command = Invocation("models/" + "m" * 90, "test.csv")
    attacks = {"swap": attack_settings(undone_by_normalize=True)}
    run = make_run(GOLD, GOLD, {"swap": every(5)}, attacks=attacks)
    text = printed(partial(print_run, command=command), run)
    shown = text.partition("against swap:")[2].partition("Make CI")[0]
    words = shlex.split(shown.replace("\\\n", ""))
    assert words == ["robuststance", "attack", command.model, "test.csv", "--normalize"]


def test_missed_reversals_get_an_example_and_a_gate_that_covers_them():
    answers = {name: every(200, n) for n, name in enumerate(["swap", "url", "hashtag"])}
    attacks = {"negation": attack_settings("flip")}
    text = opening(make_run(GOLD, GOLD, answers | {"negation": GOLD}, attacks=attacks))
    assert "Not robust: it misses reversals" in text
    assert "negation, id" in text
    assert "--out baseline" in text
    assert "--max-flip-rate" not in text


def test_two_missed_reversals_are_too_few_for_a_verdict():
    answers = {"swap": GOLD, "negation": [*GOLD[:2], *[None] * 198]}
    text = opening(make_run(GOLD, GOLD, answers, attacks={"negation": attack_settings("flip")}))
    assert "Probably not robust" in text
    assert "negation, on 2 rows" in text


def test_fairness_is_broken_down_by_the_group_put_in():
    answers = [
        {"prediction": answer, "group": "runners" if i % 4 == 0 else "readers"}
        for i, answer in enumerate(every(8))
    ]
    for text in in_every_format(make_run(GOLD, GOLD, {"identity": answers})):
        assert re.search(r"Groups put in:? runners \(25 of 50\)", text)
        assert re.search(r"identity: runners 50.0% \(.*\) 50 identity: readers 0.0%", text)


def test_a_filter_gets_both_directions_the_cheapest_trick_and_the_cause():
    for text in in_every_format(filter_run()):
        assert "Not robust: edited texts get past it" in text
        assert re.search(r"Evasion 55.0% .* Over-blocking 5.0% ", text)
        assert "leet gets 30.0% of the caught texts through by changing 1 word" in text
        assert "Truncation: in 80 of the 80 that padding broke" in text
        assert re.search(
            r"padding 80.0% \(\S+ to \S+\) 0.0% .* leet 30.0% \(\S+ to \S+\) 10.0%", text
        )
        assert re.search(r"over-blocking by forum .* first 80.0% \(\S+ to \S+\) 10.0%", text)
        assert re.search(r"Recall at fixed false alarms .* pro, 1% \S+ 100.0% 45.0% 20.0%", text)
    _, markdown, page = in_every_format(filter_run())
    for text in markdown, page:
        assert "Evasion by forum and attack forum padding leet first 100.0% 60.0%" in text
    assert "pro: false alarms" in page


def test_a_search_s_cheapest_trick_counts_the_words_of_its_padding():
    def line(i, label):
        if label == "con":
            return search_line("held")
        found = search_line("fooled", 9, 5, 1, "con")
        found["search"]["using"] = ["padding:length=20"] if i < 160 else ["masked"]
        added = {"side": "text", "start": 0, "end": 0, "old": "", "new": "la " * 20}
        return found | ({"edits": [added]} if i < 160 else {})

    answers = {"search": [*map(line, range(200), GOLD)]}
    run = make_run(GOLD, GOLD, answers, attacks=SEARCH, criterion={"positive": ["pro"]})
    assert "Cheapest trick masked (found by search) gets 20.0% of" in opening(run)


def test_a_comparison_of_filters_shows_both_directions():
    comparison = compare([filter_run("a"), filter_run("b", leet=0)])
    for text in in_every_format(comparison):
        assert re.search(r"evasion over-blocking b 40.0% .* a 55.0% .*Where\?", text)
    assert "Evasion & Over-blocking" in comparison_latex(comparison)


def test_filters_are_compared_on_positive_rows_alone():
    caught = ["pro"] * 200
    runs = [
        make_run(caught, caught, {"leet": wrong_at(caught, range(n))}, model=f"m{n}")
        for n in (90, 20)
    ]
    assert "m20 breaks least often" in printed(print_comparison, compare(runs))
    assert "Not robust" in opening(runs[0])
    assert "confusion matrix" not in opening(runs[0])


def unlabelled(model="model", step=5):
    criterion = {"labelled": False}
    return make_run([""] * 200, GOLD, {"typo": every(step)}, criterion=criterion, model=model)


def test_without_labels_every_format_says_that_consistency_is_not_accuracy():
    comparison = compare([unlabelled(), unlabelled("other", 2)])
    for text in [*in_every_format(unlabelled()), *in_every_format(comparison)]:
        assert "How often does a harmless edit change an answer?" in text
        assert text.count("Consistency is not accuracy") == 1
        assert "20.0%" in text
        assert not re.search("n/a|macro F1|Resilience", text)
    assert "Not consistent" in opening(unlabelled())
    assert "typo, id 0: pro → con" in opening(unlabelled())
    assert "Consistency is not accuracy" in comparison_latex(comparison)


def test_one_answer_for_every_unlabelled_row_is_no_consistency():
    same = ["pro"] * 200
    run = make_run([""] * 200, same, {"typo": same}, criterion={"labelled": False})
    assert "No verdict: with one label among its answers" in opening(run)


def test_several_labels_are_shown_as_lost_and_gained():
    def several(model, lost):
        gold = [("card", "fee"), ("fee",), ("pin",), ()] * 50
        answers = [("fee", "pin") if i % 4 == 0 and i < 4 * lost else g for i, g in enumerate(gold)]
        return make_run(gold, gold, {"typo": answers}, criterion={"multi_label": True}, model=model)

    for text in in_every_format(several("a", 20)):
        assert re.search(r"Labels lost:? card \(40.0%\)", text)
        assert "lost card and gained pin" in text
        assert re.search(r"lost wrongly added clean F1 card 50 40.0% ", text)
        assert "micro F1" in text
    for text in in_every_format(compare([several("a", 20), several("b", 0)])):
        assert "b holds, a answers {fee, pin}" in text


def test_labels_that_a_search_changed_are_not_called_lost():
    gold = [("card", "fee"), ("fee",), ("pin",), ()] * 50
    lines = [search_line("fooled", 9, 5, 1, (*labels, "tax")) for labels in gold]
    lines[1] = search_line("fooled", 9, 5, 1, ("fee", "pin"))
    run = make_run(gold, gold, {"search": lines}, attacks=SEARCH, criterion={"multi_label": True})
    assert dict(screen(run).places)["Labels changed"].startswith("pin (0.5%)")


def test_an_interrupted_run_is_marked_and_never_robust():
    run = plain_run()
    run.record["interrupted"] = True
    for text in in_every_format(run):
        assert "Partial run: no weakness found so far" in text
        assert "interrupted after 200 rows" in text
        assert "Robust to" not in text


@pytest.mark.parametrize(
    "flags",
    ["-a swap:words=3", "-a swap:words=3 --out 'my run'", "-a uppercase --out run", "-a url"],
)
def test_the_advised_commands_run_as_printed(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("first_screen_model.py").write_text(MODEL)
    words = {"pro": "splendid", "con": "dismal"}
    rows = (f"{words[label]} act {i},{label}" for i, label in enumerate(balanced(40)))
    Path("my data.csv").write_text("\n".join(["a,b", *rows]))
    start = "attack first_screen_model.py:shouts 'my data.csv' --text a --label b"
    output = CliRunner().invoke(main, f"{start} {flags}").stdout.replace("\\\n", "")
    commands = re.findall(r"^ +robuststance (.*)", output, re.M)
    assert 1 <= len(commands) <= 2
    for command in commands:
        result = CliRunner().invoke(main, shlex.split(command), input="q\n")
        assert result.exit_code == 0, f"{command}\n{result.output}"


def test_an_address_with_a_secret_is_not_repeated_in_the_advice():
    with attack.make_context("attack", ["http://127.0.0.1:9/?key=hush", "d.csv", "-a", "swap"]):
        assert invocation().again("--normalize") == ["attack", "MODEL", "DATA", "--normalize"]
