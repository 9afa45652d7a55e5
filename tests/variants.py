"""What an attack makes of one text."""

from random import Random

import pytest

from robuststance.core import Example, NotApplicable, Scope, Variant

DEFAULT_SCOPE = Scope()


def variants(attack, text, scope=DEFAULT_SCOPE, target=None):
    """The texts of all the attack's single moves that pass its checks."""
    example = Example(0, text, "favor", target)
    found = (Variant.of(example, move) for move in attack.candidates(example, scope, Random(0)))
    return {each.text for each in found if not any(check(each) for check in attack.checks)}


def drawn(attack, text, draws=40, scope=DEFAULT_SCOPE):
    example = Example(0, text, "favor")
    return [
        Variant.of(example, attack.propose(example, scope, Random(seed))) for seed in range(draws)
    ]


def declined(attack, text, scope=DEFAULT_SCOPE):
    """The reason that the attack gives for leaving the text alone."""
    with pytest.raises(NotApplicable) as reason:
        drawn(attack, text, 1, scope)
    return str(reason.value)
