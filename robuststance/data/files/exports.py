"""Tables that labelling tools export, with each row's verdict turned into its label."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from robuststance.core import InputError
from robuststance.data.files.table import Nested, NoLabel, NumberedRow, Table, as_cell, from_json
from robuststance.data.labels import label_key
from robuststance.data.names import TEXT_NAMES, name_key
from robuststance.data.wording import place

_JUDGED = {"accept", "reject"}
_VERDICTS = {*_JUDGED, "ignore"}
_REJECTED, _IGNORED = NoLabel("(rejected)"), NoLabel("(ignored)")
_LABEL_STUDIO_OWN = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def adapt(table: Table) -> Table:
    names = set(table.columns)
    if "answer" in names and names & {"_input_hash", "label", "accept"}:
        verdicts = set(map(label_key, table.first_cells(table.columns.index("answer")))) - {""}
        if verdicts & _VERDICTS and ("_input_hash" in names or verdicts <= _VERDICTS):
            return _prodigy(table)
    if any(name.startswith("data.") for name in names):
        for column in names & {"annotations", "completions"}:
            cells = table.first_cells(table.columns.index(column))
            if any(isinstance(from_json(cell), list) for cell in cells):
                return _label_studio(table, column)
    if names >= {"annotation_id", "annotator"}:
        return _from_tool(
            table, "Label Studio", bookkeeping=_LABEL_STUDIO_OWN, label_columns=_question(names)
        )
    if list(table.headers) == ["", ""] and all('{"cats"' in x[-1][:7] for x in table.sample):
        return _from_tool(table, "spaCy", headers=["text", "cats"])
    if names >= {"id", "text", "label", "Comments"}:
        return _from_tool(table, "doccano")
    # MNLI's test files hide the label, and keep the genre.
    return replace(table, bookkeeping=["genre"]) if names >= {"pairID", "genre"} else table


def _question(names: set[str]) -> list[str]:
    """The one column beside the text in Label Studio's flat exports, even if named `topic`."""
    own = {name for name in names - _LABEL_STUDIO_OWN if not name.endswith(".choices")}
    others = [name for name in own if name_key(name) not in TEXT_NAMES]
    return others if len(others) == 1 < len(own) else []


def _from_tool(table: Table, tool: str, **changes: Any) -> Table:
    return replace(table, format=f"{tool} {table.format}", partly_labelled=True, **changes)


def _prodigy(table: Table) -> Table:
    """`accept` holds what was chosen; `label` what was proposed, which `answer` judges."""
    column = next((name for name in ("accept", "label") if name in table.columns), "answer")
    key = cache(label_key)
    proposed: dict[str, str] = {}
    judged: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for _, row in table.records():
        if row.get("label") and not row.get("accept") and key(row["answer"]) in _JUDGED:
            name = proposed.setdefault(key(row["label"]), row["label"].strip())
            if "text" in row:
                judged[row["text"]][name] = key(row["answer"]) == "accept"
    # Asked about several labels in turn, a text comes once for each.
    merged = {text: labels for text, labels in judged.items() if len(labels) > 1}

    def label(row: dict[str, str], done: set[str]) -> str:
        answer, text = key(row["answer"]), row.get("text", "")
        if answer not in _JUDGED:
            return _IGNORED if answer else NoLabel("(not annotated)")
        if column == "answer":
            return answer
        if row.get("accept") or not row.get("label"):
            return row[column] if answer == "accept" else _REJECTED
        if len(proposed) == 1:
            return as_cell({proposed[key(row["label"])]: answer == "accept"})
        if text not in merged:
            return row["label"] if answer == "accept" else _REJECTED
        if text in done:
            return NoLabel("(merged with the text's first row)")
        done.add(text)
        return as_cell([name for name, accepted in merged[text].items() if accepted])

    def rows() -> Iterator[NumberedRow]:
        done: set[str] = set()
        for line, cells in table.rows():
            row = table.record(cells)
            row[column] = label(row, done)
            if key(row["answer"]) == "ignore":
                row["answer"] = _IGNORED
            yield line, list(row.values())

    return _from_tool(table, "Prodigy", rows=rows, label_columns=[column])


def _label_studio(table: Table, column: str) -> Table:
    """Each question of the project that is answered by a choice becomes a column."""
    at = table.columns.index(column)

    def tasks() -> Iterator[tuple[NumberedRow, list[Any], list[dict[str, tuple[str, ...]]]]]:
        for position, (line, cells) in enumerate(table.rows()):
            try:
                every = from_json(cells[at] or "[]")
                done = [
                    one for one in every if not (one.get("was_cancelled") or one.get("skipped"))
                ]
                trusted = [one for one in done if one.get("ground_truth")] or done
                yield (line, cells), every, [_choices(one.get("result") or []) for one in trusted]
            except (AttributeError, KeyError, TypeError, IndexError) as error:
                raise InputError(
                    f"{place(table.name, line, position)}: its {column} are not as Label Studio "
                    "writes them. Export the project again as JSON."
                ) from error

    questions = list({name: None for *_, answers in tasks() for one in answers for name in one})

    def rows() -> Iterator[NumberedRow]:
        for (line, cells), every, answers in tasks():
            unanswered = NoLabel("(cancelled)" if every else "(not annotated)")
            labels = [_majority(answers, name) if answers else unanswered for name in questions]
            yield line, [*labels, *cells]

    # A question's name is free, and may be that of a text column.
    names = [f"{name} choice" if name_key(name) in TEXT_NAMES else name for name in questions]
    own = [name for name in table.columns if not name.startswith("data.")]
    added = replace(table, headers=[*names, *table.headers], rows=rows)
    return _from_tool(added, "Label Studio", label_columns=names, bookkeeping={*own} - {*names})


def _choices(results: Sequence[Any]) -> dict[str, tuple[str, ...]]:
    found = {}
    for result in results:
        value = result.get("value") or {}
        paths = [*value.get("choices", ()), *value.get("taxonomy", ())]
        # A choice with a start is about a span of the text; a nested one is a path to its name.
        if paths and "start" not in value:
            names = (path if isinstance(path, str) else path[-1] for path in paths)
            found[result["from_name"].strip()] = tuple(sorted(names))
        elif "rating" in value:
            found[result["from_name"].strip()] = (str(value["rating"]),)
    return found


def _majority(answers: Sequence[dict[str, tuple[str, ...]]], question: str) -> str:
    (best, votes), *_ = Counter(answer.get(question, ()) for answer in answers).most_common(1)
    return Nested(json.dumps(best)) if 2 * votes > len(answers) else NoLabel("(no majority)")
