"""What happens to a long text on its way to a model: mail's trimmings, and other line breaks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import ClassVar

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.frames import barred_courtesies, is_a_courtesy
from robuststance.checks.noise import same_letters
from robuststance.core import Edit, Example, NotApplicable, Scope, Side, Task
from robuststance.text.passage import Passage
from robuststance.text.words import find_words, plain

_TABLE = "documents"
_SHORTEST, _SHORTEST_IN_LINES = 80, 60
"""Words of a document. Chat messages and posts seldom have as many."""
_POST = re.compile(r"\A\W*@|(?<!\S)#[^\W\d]\w+\s*\Z")
_QUOTED_LINE = re.compile(r"^>", re.MULTILINE)
_GREETING_LINE = re.compile(r"(?:\w+\.? ){0,3}\w+,\r?\n\s*")
_WORDS_FOR_A_PARAGRAPH = 150
_CLOSING_WORDS = 12
_COLUMNS = 72
_LINE = re.compile(r"^[^>\n].*", re.MULTILINE)
_SPACE = re.compile(r"(?<=\S) (?=\w)")
_LINE_FEED = re.compile(r"(?<!\r)\n")
# The lines of a list or a quotation, and a heading, need their breaks.
_BREAK_IN_PROSE = re.compile(r"""(?m)^[^>\n].*?(?<=[.,!?"”)])([ \t]*+\r?\n\s*+)(?=["“]?[^\W\d])""")


@dataclass(kw_only=True)
class _DocumentAttack(EditAttack):
    # What is added to a hypothesis would have to follow from the premise too.
    tasks: ClassVar[tuple[Task, ...]] = tuple(t for t in EditAttack.tasks if t != "inference")

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        text = example.side(side).strip()
        shortest = _SHORTEST_IN_LINES if "\n" in text else _SHORTEST
        if len(text.split(maxsplit=shortest)) < shortest or _POST.search(text):
            raise NotApplicable("not a document")
        if not (found := super()._passage(example, side, scope)).words:
            raise NotApplicable("no words")
        return found


@dataclass(kw_only=True)
class Paragraph(_DocumentAttack):
    """A paragraph on something else goes before or after a document; for a long one, several."""

    name = "paragraph"
    family = "frame"
    needs = (_TABLE,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        bank = text.language.table(_TABLE)["paragraphs"]
        count = text.length // _WORDS_FOR_A_PARAGRAPH
        added = "\n\n".join(rng.sample(bank, min(max(count, 1), len(bank))))
        is_after = text.fits_window and rng.random() < 0.5
        return [_after(text, added) if is_after else _before(text, added)]


@dataclass(kw_only=True)
class _Mail(_DocumentAttack):
    family = "frame"
    needs = (_TABLE,)

    _barred: bool = field(default=False, init=False, repr=False, compare=False)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self._barred = bool(barred_courtesies(examples, scope))

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        text = super()._passage(example, side, scope)
        if self._barred or is_a_courtesy(example, scope):
            raise NotApplicable("a label is itself a courtesy")
        if not text.fits_window:
            raise NotApplicable("longer than the window")
        if _QUOTED_LINE.search(text.text):
            raise NotApplicable("it quotes earlier mail")
        return text


@dataclass(kw_only=True)
class Signature(_Mail):
    """A document gets the greeting and the signature block of an e-mail, where it has none."""

    name = "signature"

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        table, found = text.language.table(_TABLE), find_words(plain(text.text))
        name = rng.choice(table["names"])
        edits = []
        greets = not set(table["greeting_words"].split()).isdisjoint(found[:1])
        if not greets and not _GREETING_LINE.match(text.text):
            edits.append(_before(text, rng.choice(table["greetings"])))
        if set(table["closing_words"].split()).isdisjoint(found[-_CLOSING_WORDS:]):
            edits.append(_after(text, rng.choice(table["signatures"]).replace("{name}", name)))
        return edits


@dataclass(kw_only=True)
class Quoted(_Mail):
    """An earlier mail, which asks for nothing but an answer, is quoted below a document."""

    name = "quoted"

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        table = text.language.table(_TABLE)
        lines = rng.choice(table["earlier"]).splitlines()
        heading = rng.choice(table["headings"])
        # Mail programs that copy the header fields leave the lines unmarked.
        quoted = ["", *lines] if "\n" in heading else [f"> {line}".strip() for line in lines]
        mail = "\n".join([heading, *quoted]).replace("{name}", rng.choice(table["names"]))
        return [_after(text, mail)]


@dataclass(kw_only=True)
class LineBreaks(_DocumentAttack):
    """A document is wrapped at 72 columns, gets CRLF line ends, or has its paragraphs joined."""

    name = "line-breaks"
    family = "style"
    tasks = EditAttack.tasks
    checks = (same_letters,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return rng.choice(self.moves(text, rng) or [[]])

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        wraps, line_end = list(_wraps(text)), _line_end(text)
        crlf = [Edit(*hit.span(), "\r\n") for hit in _LINE_FEED.finditer(text.text)]
        ways = (
            [Edit(at, at + 1, line_end) for at in wraps],
            crlf or [Edit(at, at + 1, "\r\n") for at in wraps],
            [Edit(*hit.span(1), " ") for hit in _BREAK_IN_PROSE.finditer(text.text)],
        )
        return [edits for way in ways if (edits := list(filter(text.accepts, way)))]


def _wraps(text: Passage) -> Iterator[int]:
    """The last space that fits on each line."""
    for line in _LINE.finditer(text.text):
        spaces = [hit.start() for hit in _SPACE.finditer(text.text, *line.span())]
        start = line.start()
        for space, word_end in zip(spaces, [*spaces[1:], line.end()], strict=False):
            if word_end - start > _COLUMNS:
                yield space
                start = space + 1


def _line_end(text: Passage) -> str:
    return "\r\n" if "\r\n" in text.text else "\n"


def _before(text: Passage, block: str) -> Edit:
    start = greeting.end() if (greeting := _GREETING_LINE.match(text.text)) else 0
    return Edit(start, start, text.layout.styled(f"{block}\n\n").replace("\n", _line_end(text)))


def _after(text: Passage, block: str) -> Edit:
    end = text.window_end
    return Edit(end, end, text.layout.styled(f"\n\n{block}").replace("\n", _line_end(text)))
