"""The manual's examples run, and its links and flags exist, and its reference is current."""

import re
import runpy
import shlex
import shutil

import click
import pytest
from support import ROOT

import robuststance
from robuststance.cli.main import main

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [code for language, code in found if language in languages]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), names)


@each_page
def test_commands_use_flags_that_exist(page):
    for code in blocks(page, "sh", "bash", "console", ""):
        for line in re.findall(r"^(?:\$ )?robuststance (.*)", code.replace("\\\n", " "), re.M):
            words = shlex.split(line, comments=True)
            command, context = main, click.Context(main)
            while isinstance(command, click.Group) and words and not words[0].startswith("-"):
                command = command.get_command(context, words.pop(0).split("|")[0])
            known = {
                flag for p in command.get_params(context) for flag in p.opts + p.secondary_opts
            }
            assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(words))) <= known, line


@each_page
def test_scripts_and_their_flags_exist(page):
    commands = r"python ((?:benchmarks|scripts|examples)/\S+\.py)([^`#\n]*)"
    for script, arguments in re.findall(commands, page.read_text(encoding="utf-8")):
        source = (ROOT / script).read_text(encoding="utf-8")
        for flag in re.findall(r"(?<= )--([a-z][\w-]*)", arguments):
            assert flag in source, f"{script} --{flag}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_changelog_opens_with_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.search(r"^## (.*)", changelog, re.M)[1] == robuststance.__version__


def test_the_reference_is_what_the_code_says():
    script = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["reference"](), "Run `python scripts/write_reference.py`."
