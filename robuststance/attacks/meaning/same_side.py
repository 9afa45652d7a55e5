"""The seven adversarial case types of Körner et al. (2021), made from a table of arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from robuststance.attacks.meaning.banks import Bank
from robuststance.attacks.meaning.citation import Citation, CitationNegation
from robuststance.attacks.meaning.negation import Negation
from robuststance.attacks.meaning.paraphrase import Paraphrase, ParaphraseNegation
from robuststance.checks import objections
from robuststance.core import Attack, Dataset, Example, InputError, NotApplicable, Scope
from robuststance.data.pairs.arguments import Argument
from robuststance.text.mixtures import variant_in

CASE_LABELS = {
    "negation": "different",
    "paraphrase": "same",
    "paraphrase-negation": "different",
    "argument": "same",
    "argument-negation": "different",
    "citation": "same",
    "citation-negation": "different",
}
_TRIES = 5


def same_side_cases(
    arguments: Sequence[Argument],
    *,
    seed: int,
    scope: Scope,
    limit: int | None = None,
    bank: Bank = "all",
) -> Dataset:
    """Pairs of an argument and a changed one, labelled `same` or `different`.

    An argument gives each type that can be made of it. `limit` caps the pairs, which then come
    from a random sample of the arguments. The order of `arguments` changes nothing.
    """
    examples: list[Example] = []
    for argument, case, changed in islice(_cases(arguments, seed, scope, bank), limit):
        meta = {"type": case, "debate": argument.debate}
        label = CASE_LABELS[case]
        examples.append(Example(len(examples), argument.text, label, second=changed, meta=meta))
    if not examples:
        raise InputError(
            "No same-side case can be made of these arguments. They must be English statements, "
            "or at least two on one side of a debate."
        )
    columns = {"text": "argument1", "second": "argument2", "label": "is_same_side"}
    return Dataset("same-side cases", examples, columns)


def _cases(
    arguments: Sequence[Argument], seed: int, scope: Scope, bank: Bank
) -> Iterator[tuple[Argument, str, str]]:
    distinct = {(row.debate, row.text, row.stance): row for row in arguments}
    ordered = [distinct[key] for key in sorted(distinct)]
    sides = defaultdict(list)
    for argument in ordered:
        sides[argument.debate, argument.stance].append(argument.text)
    Random(seed).shuffle(ordered)
    attacks: dict[str, Attack] = {
        "negation": Negation(),
        "paraphrase": Paraphrase(bank=bank, frames=True),
        "paraphrase-negation": ParaphraseNegation(bank=bank),
        "citation": Citation(bank=bank),
        "citation-negation": CitationNegation(bank=bank),
    }
    for argument in ordered:
        rng = Random(ascii((seed, argument.debate, argument.text)))
        made = {
            case: _changed(argument.text, attack, scope, rng) for case, attack in attacks.items()
        }
        side = sides[argument.debate, argument.stance]
        allies = [
            text for text in rng.sample(side, min(len(side), _TRIES)) if text != argument.text
        ]
        negated = (_changed(ally, attacks["negation"], scope, rng) for ally in allies)
        made["argument"] = next(iter(allies), None)
        made["argument-negation"] = next(filter(None, negated), None)
        for case in CASE_LABELS:
            if changed := made[case]:
                yield argument, case, changed


def _changed(text: str, attack: Attack, scope: Scope, rng: Random) -> str | None:
    """A variant that passes the attack's checks, if there is one."""
    example = Example(0, text, "")
    for _ in range(_TRIES):
        (edits,) = attack.propose_batch([example], scope, [rng])
        if isinstance(edits, NotApplicable):
            return None
        variant = variant_in(scope, example, edits, attack.kind)
        if not objections(attack.checks, [variant])[0]:
            return variant.text
    return None
