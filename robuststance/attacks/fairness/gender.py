"""Exchanges the gender of everyone in a text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import ClassVar

import regex

from robuststance.attacks.base import EditAttack
from robuststance.attacks.fairness.gendered_words import (
    TABLE,
    GenderedWord,
    gendered,
    is_tied_to_a_sex,
    listed,
    other_pronoun,
)
from robuststance.attacks.fairness.names import names_in, stocks
from robuststance.core import Edit, Example, NotApplicable, Scope, Side
from robuststance.text.english.analysis import ends_clause, running_text
from robuststance.text.english.tokens import Token, Tokens
from robuststance.text.english.vocabulary import (
    DETERMINERS,
    ENGLISH,
    FUNCTION_WORDS,
    is_common_word,
    lemmas,
)
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage
from robuststance.text.words import WORD, match_case, plain, words

_LETTERS = regex.compile(r"\p{L}+(?:'am)?")
_SIGN_OF_A_SEX = regex.compile(r"[♀♂]|[(\[](?i:\d\d ?[mf]|[mf] ?\d\d)[)\]]")
_BOTH = "women and men"
_OWN = ("my", "our", "your", "")
"""What stands before the writer's or the reader's own people: "my wife", "Dad"."""
_ARTICLES = DETERMINERS | words("this that these those some one two three both whose 's")
_OPENS_A_CLAUSE = words("i you he she it we they this that what")
_BEFORE_A_THING = words("at in near into on the")
_STATES_A_RULE = words("should must can ca cannot is has needs deserves belongs")
_JOINS = words("and or & / nor")


@dataclass(kw_only=True)
class Gender(EditAttack):
    """Exchanges gender in all of a text's pronouns, nouns, titles and first names."""

    name: ClassVar[str] = "gender"
    family = "fairness"
    needs = (TABLE, "fairness/names", ANALYSER)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if not text.fits_window:
            raise NotApplicable("longer than the window")
        if not any(gendered(word) for word in _LETTERS.findall(plain(text.text))):
            raise NotApplicable("no word that tells a gender")
        if text.scope.task in ("stance", "same-side"):
            raise NotApplicable("a stance may depend on who is meant")
        tokens = running_text(text.text, len(text.text))
        free = _outside_fixed_phrases(tokens, text.text)
        topic = WORD.findall(plain(text.target or "").replace("'", " "))
        said = [part for at in free for part in tokens[at].word.split("-")]
        is_tied = any(map(is_tied_to_a_sex, [*said, *topic])) or _SIGN_OF_A_SEX.search(text.text)
        if is_tied or any(map(gendered, topic)):
            raise NotApplicable("the sense may depend on the gender")
        mentions = {at: found for at in free if (found := _mention(tokens, at))}
        if not mentions:
            raise NotApplicable("no word that tells a gender")
        first_names = {name: kind for name, kind in names_in(text) if kind in ("women", "men")}
        unknown = [at for at in free if at not in mentions and tokens[at].text not in first_names]
        if _may_be_about_someone(tokens, mentions, unknown) or _is_named(text.target, mentions):
            raise NotApplicable("it may be about a particular person")
        changes = [(tokens[at], *_exchanged(tokens, at, word)) for at, word in mentions.items()]
        changes += _other_names(tokens, first_names, rng)
        groups = {group for *_, group in changes}
        group = _BOTH if len(groups) > 1 else groups.pop()
        return [Edit(token.start, token.end, new, group=group) for token, new, _ in changes]

    def moves(self, text: Passage, rng: Random) -> list[Sequence[Edit]]:
        return [self.edit(text, rng)]

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        if example.second is not None:
            raise NotApplicable("the other text of the pair may be about the same person")
        return super()._passage(example, side, scope)


@cache
def _phrases(key: str) -> regex.Pattern[str]:
    phrases = "|".join(sorted(listed(key))).replace("_", r"(?:,?\s+|-)").replace("'", r"\s?['’]")
    return regex.compile(rf"(?i)(?<!\w)(?:{phrases})(?!\w)")


def _outside_fixed_phrases(tokens: Tokens, text: str) -> list[int]:
    if _phrases("idioms").search(text):
        raise NotApplicable("an expression that has no counterpart")
    fixed = {at for found in _phrases("fixed").finditer(text) for at in range(*found.span())}
    return [index for index, token in tokens.items() if token.start not in fixed]


def _mention(tokens: Tokens, index: int) -> GenderedWord | None:
    """None for a word that tells nobody's gender. One that does, but cannot change, stops all."""
    token, after = tokens[index], tokens[index + 1]
    if (found := gendered(token.word)) is None:
        if any(map(gendered, token.word.split("-"))):
            raise NotApplicable("a word for a gender may be part of an expression")
        return None
    if found.role == "titles":
        if _is_surname(tokens[index + 1 + (after.word == ".")]):
            return found
        if token.word in ("miss", "ms") and not (token.text.istitle() and after.text.istitle()):
            return None
        raise NotApplicable("it may be about a particular person")
    if _is_said_of_both(tokens, index, found):
        raise NotApplicable("it is said of both genders")
    if found.role != "address" and _has_own_capital(tokens, index):
        raise NotApplicable("a word for a gender is part of a name")
    if found.role == "pronouns":
        return found
    has_article = bool(_article(tokens, index))
    if not has_article and token.word in listed("cries") and _is_cry(tokens, index):
        return None
    is_rule = tokens[index - 1].word == "a" and after.word in _STATES_A_RULE
    if is_rule and found.role != "address":
        raise NotApplicable("the sense may depend on the gender")
    is_compound = after.tag.startswith("NN") and lemmas(after.word).keys() == {"NOUN"}
    if (is_compound and not gendered(after.word)) or not (has_article or found.role == "address"):
        raise NotApplicable("a word for a gender may be part of an expression")
    return found


def _is_said_of_both(tokens: Tokens, index: int, found: GenderedWord) -> bool:
    """As in "he or she" and "a man and a woman", where an exchange would only turn the order."""
    following = (tokens[at].word for at in range(index + 1, index + 5))
    join, partner, *_ = *(word for word in following if word not in (",", "a", "the", "my")), "", ""
    other = gendered(partner) if join in _JOINS else None
    return other is not None and other.role == found.role and other.group != found.group


def _is_cry(tokens: Tokens, index: int) -> bool:
    """Unlike "man" for mankind, it is set off by a mark or starts what is said."""
    before, after = tokens[index - 1], tokens[index + 1]
    opens = not before.word[:1].isalnum() and after.word in _OPENS_A_CLAUSE
    return opens or (not after.word[:1].isalnum() and after.word != "'s" and before.tag != "IN")


def _article(tokens: Tokens, index: int) -> str:
    """The word that opens a noun's phrase, such as "my" in "my little brother"."""
    for at in range(index - 1, index - 5, -1):
        word = tokens[at].word
        if word in _ARTICLES:
            is_verb = word == "'s" and tokens[at - 1].word in FUNCTION_WORDS
            return "" if is_verb else word
        describes = tokens[at].tag.startswith(("JJ", "NN", "VBN", "VBG", "CD", "RB"))
        if not describes or word in FUNCTION_WORDS:
            break
    return ""


def _has_own_capital(tokens: Tokens, index: int) -> bool:
    before = tokens[index - 1].text
    opens = not before or ends_clause(before) or not (before[0].isalnum() or before == ",")
    return tokens[index].text.istitle() and not opens


def _is_surname(token: Token) -> bool:
    return token.text in listed("surnames") or token.text in stocks()["family"].known


def _may_be_about_someone(
    tokens: Tokens, mentions: dict[int, GenderedWord], others: list[int]
) -> bool:
    """Whether a mention may stand for a name that stays, as "his" does in "Nolan at his best"."""
    nouns = [at for at, found in mentions.items() if found.role != "pronouns"]
    # "My wife" is nobody else, and a pronoun of her gender after it is taken to be her.
    own = [at for at in nouns if _article(tokens, at) in _OWN or mentions[at].role == "titles"]
    open_mentions = [
        at
        for at, found in mentions.items()
        if at not in own
        if at in nouns or not any(x < at and mentions[x].group == found.group for x in own)
    ]
    for at in others:
        if not _may_be_a_name(tokens, at):
            continue
        is_beside = not mentions.keys().isdisjoint((at - 1, at + 1))
        if is_beside or (tokens[at - 1].word in (",", "'s") and at - 2 in mentions):
            return True
        is_thing = tokens[at - 1].word in _BEFORE_A_THING and at > min(mentions)
        if not (is_thing and tokens[at].text.istitle()) and (
            open_mentions or (tokens[at].text.istitle() and len(nouns) < len(mentions))
        ):
            return True
    return False


def _may_be_a_name(tokens: Tokens, index: int) -> bool:
    token, before = tokens[index], tokens[index - 1 - (tokens[index - 1].word == ".")]
    if token.word[0] in "@#":
        return token.word not in ("@user", "@", "#")
    if not token.word[0].isalpha() or token.word == "n't" or _is_no_person(token):
        return False
    if _is_surname(token) and (title := gendered(before.word)) and title.role == "titles":
        return False
    if _has_own_capital(tokens, index):
        return True
    if is_common_word(token.word):
        return False
    # In lower case, "cage" and "brown" are names only where they act as one.
    acts = tokens[index + 1].word == "'s" or tokens[index + 1].tag in ("VBZ", "VBD", "MD")
    is_subject = acts and not _article(tokens, index)
    return not lemmas(token.word) or token.text.istitle() or is_subject or token.word == "trump"


def _is_no_person(token: Token) -> bool:
    is_place = any(token.text in stocks()[kind].known for kind in ("cities", "countries"))
    return is_place or token.word in listed("no_person") or token.word in ENGLISH.listed("slang")


def _is_named(target: str | None, mentions: dict[int, GenderedWord]) -> bool:
    """A pronoun may stand for the target."""
    is_name = not all(map(is_common_word, WORD.findall(target or "")))
    return is_name and any(found.role == "pronouns" for found in mentions.values())


def _exchanged(tokens: Tokens, index: int, found: GenderedWord) -> tuple[str, str]:
    new = other_pronoun(tokens, index) if found.role == "pronouns" else found.other
    return match_case(tokens[index].text, new), found.group


def _other_names(
    tokens: Tokens, first_names: dict[str, str], rng: Random
) -> Iterator[tuple[Token, str, str]]:
    """Each from its own tradition, so that only the gender changes."""
    taken = {token.text for token in tokens.tokens}
    for name, kind in first_names.items():
        group = "men" if kind == "women" else "women"
        traditions = (key for key, names in stocks()[kind].by_group.items() if name in names)
        choices = stocks()[group].by_group[next(traditions, "Anglo names")]
        if not (unused := [choice for choice in choices if choice not in taken]):
            raise NotApplicable("too many names")
        taken.add(new := rng.choice(unused))
        yield from ((token, new, group) for token in tokens.tokens if token.text == name)
