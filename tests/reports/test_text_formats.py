import re
from html.parser import HTMLParser
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from report_support import AWKWARD, HIDDEN, awkward_run, full_run, plain_run
from run_support import balanced, make_run

from robuststance.gate.checking import check_gate
from robuststance.reports.junit import gate_junit
from robuststance.reports.latex import comparison_latex
from robuststance.reports.markdown import comparison_markdown, run_markdown
from robuststance.reports.safe import plain
from robuststance.results.comparison import compare
from robuststance.results.schema import GateResult, RuleResult

LAYOUT = set("h2 h3 p ul li strong table thead tbody tr th td code br del ins blockquote".split())


class Rendered(HTMLParser):
    """What GitHub-flavoured Markdown becomes."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.cells, self.prose, self.open = set(), [], "", []
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag != "br":
            self.open.append(tag)
        if tag == "td":
            self.cells.append("")

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        if "td" in self.open:
            self.cells[-1] += data
        if "code" not in self.open:
            self.prose += data


def test_junit_has_a_case_for_each_rule():
    run = plain_run(broken=40)
    result = check_gate(run, min_resilience=95)
    [suite] = JUnitXml.fromstring(gate_junit(result, run).encode())
    assert [(case.name, case.is_passed) for case in suite] == [
        (rule.name, rule.passed) for rule in result.rules
    ]
    assert (suite.tests, suite.failures) == (len(result.rules), 1)


def test_junit_is_valid_whatever_the_characters_and_keeps_cases_apart():
    text = AWKWARD + "".join(map(chr, range(0xA0))) + "\ufffe\uffff"
    result = GateResult((RuleResult(text, False, text), RuleResult(text, True, text)))
    [(failed, passed)] = JUnitXml.fromstring(gate_junit(result, awkward_run()).encode())
    assert failed.result[0].message == failed.result[0].text == plain(text)
    assert failed.name != passed.name


def test_markdown_leads_with_the_failed_rule_and_holds_the_figures():
    run = full_run()
    markdown = run_markdown(run, check_gate(run, min_resilience=95))
    assert "Gate failed: 1 of" in markdown
    cells = Rendered(markdown).cells
    assert cells[0] == "FAIL"
    assert cells[cells.index("Flip rate") + 1].startswith("9.8% (")
    assert cells[cells.index("Relative resilience") + 1].startswith("91.4 (")
    assert "about case20x<ins> search</ins>" in markdown


def test_markdown_keeps_awkward_text_as_text():
    run = awkward_run()
    gate = GateResult((RuleResult(AWKWARD, False, AWKWARD),))
    comparison = compare([run, awkward_run("b", broken=2)])
    for markdown in run_markdown(run, gate), comparison_markdown(comparison):
        page = Rendered(markdown)
        assert page.tags <= LAYOUT
        assert not set(HIDDEN) & set(markdown)
        assert not re.search(r"@ann|:smile:|\$x", page.prose), "GitHub would act on these"
        assert any(cell.startswith(plain(AWKWARD)[:100]) for cell in page.cells)


RUN = plain_run(20)
MARKUP = [*"\\`|*_[]()<>!&#~$@:-+1. a", "www.", "http://", "&amp;", "<b>"]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.sampled_from(MARKUP), max_size=25).map("".join))
def test_any_message_comes_out_of_a_markdown_table_as_it_went_in(message):
    page = Rendered(run_markdown(RUN, GateResult((RuleResult("rule", False, message),))))
    assert page.cells[:3] == ["FAIL", "rule", message.strip()]
    assert page.tags <= LAYOUT


def test_latex_has_resilience_and_clean_score_with_the_least_harmed_in_bold():
    first = compare([plain_run(model="a", broken=4), plain_run(model="b", wrong=0, broken=20)])
    assert r"Dataset & a & b \\" in comparison_latex(first)
    assert r"test.csv & \textbf{98.00} (95.00) & 90.00 (100.00) \\" in comparison_latex(first)
    assert "Average" not in comparison_latex(first)


def test_latex_averages_as_table_10_of_the_stance_paper():
    comparison = compare([plain_run(20, wrong=2, model="a"), plain_run(20, wrong=4, model="b")])

    def with_resilience(value):
        summary = comparison.summary()
        summary["models"][0]["resilience"]["relative"] = value
        return SimpleNamespace(summary=lambda: summary, runs=comparison.runs)

    published = 93.37, 91, 95.86, 96.47, 86.08, 97.76, 95.88
    latex = comparison_latex(*map(with_resilience, published))
    assert r"Average & 93.77 $\pm$ 4.06 (90.00) & " in latex


def test_latex_does_not_crown_a_constant_model():
    constant = make_run(balanced(200), ["pro"] * 200, {"typo": ["pro"] * 200}, model="constant")
    latex = comparison_latex(compare([constant, plain_run(broken=4)]))
    assert r"\textbf{98.00} (95.00) & 100.00$^\dagger$ (33.33)" in latex
    assert "Does not beat chance" in latex


def test_latex_keeps_names_as_text():
    latex = comparison_latex(compare([plain_run(model="a_b&\\input{x}%$#^~\n"), plain_run()]))
    assert (
        r"a\_b\&\textbackslash{}input\{x\}\%\$\#\textasciicircum{}\textasciitilde{}"
        r"\textbackslash{}n &"
    ) in latex
