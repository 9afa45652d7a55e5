"""A gate's verdict as JUnit XML, which CI systems show as test results."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from robuststance.reports.content.first_screen import caveats
from robuststance.reports.safe import plain
from robuststance.results.run import Run
from robuststance.results.schema import GateResult


def gate_junit(result: GateResult, run: Run) -> str:
    """One test case for each rule."""
    subject = plain(f"{run.spec.model} on {run.record['data']['name']}")
    totals = {
        "tests": str(len(result.rules)),
        "failures": str(len(result.failures)),
        "errors": "0",
        "time": "0",
    }
    root = Element("testsuites", totals, name="robuststance")
    suite = SubElement(root, "testsuite", totals, name=f"robuststance: {subject}", skipped="0")
    names: set[str] = set()
    for number, rule in enumerate(result.rules, 1):
        # GitLab keeps only one of the cases that share a name.
        name = plain(f"{rule.name} ({number})" if plain(rule.name) in names else rule.name)
        names.add(name)
        message = plain(rule.message)
        case = SubElement(suite, "testcase", classname="robuststance.gate", name=name, time="0")
        if rule.passed:
            SubElement(case, "system-out").text = message
        else:
            SubElement(case, "failure", message=message, type="GateFailure").text = message
    said = [*caveats(run.record), *result.summary]
    if said:
        SubElement(suite, "system-out").text = "\n".join(map(plain, said))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
