"""Running an attack without the engine."""

from random import Random

from robuststance.attacks.registry import plan_attacks
from robuststance.core import Example, NotApplicable, Scope, Variant

WHOLE = Scope()


def attack_of(spec):
    (plan,) = plan_attacks(None, [spec])
    return plan.attack


def variant_of(attack, text, seed=0, scope=WHOLE, **fields):
    """None where the attack declines."""
    example = Example(0, text, "favor", **fields)
    try:
        return Variant.of(example, attack.propose(example, scope, Random(seed)), attack.kind)
    except NotApplicable:
        return None


def outcomes(spec, text, scope=WHOLE):
    """Every text that the attack's single moves can give."""
    example = Example(0, text, "favor")
    moves = attack_of(spec).candidates(example, scope, Random(0))
    return {Variant.of(example, move).text for move in moves}


def objection(attack, variant):
    return next(filter(None, (check(variant) for check in attack.checks)), None)


_SENTENCES = (
    "The council bought a huge building near the station last winter.",
    "Many people believe that the answer is completely obvious.",
    "Their children often begin lessons before the market opens.",
    "It is difficult to choose between these two roads.",
    "Perhaps the garden will need another gate in spring.",
    "Several visitors quickly noticed an enormous mistake in the timetable.",
)


def long_text(words, seed):
    """Plain prose of exactly this many words."""
    sentences = Random(seed).choices(_SENTENCES, k=words)
    return " ".join(" ".join(sentences).split()[:words])
