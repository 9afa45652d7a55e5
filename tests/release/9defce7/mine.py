"""A user's classifiers and plugins, written against the manual of 0.1.0."""

import math
import re
from dataclasses import dataclass

import robuststance
from robuststance import Edit, EditAttack, NotApplicable, WordAttack

GOOD = "warm funny best superb loved clever beautiful wonderful lovely great perfect".split()
BAD = "tedious worst wooden hated clumsy ugly murky cheap dull lazy".split()


def steady(texts):
    answers = []
    for text in texts:
        words = re.findall(r"\w+", text.lower())
        lean = sum(word in GOOD for word in words) - sum(word in BAD for word in words) - 0.5
        chance = 1 / (1 + math.exp(-lean))
        answers.append({"positive": chance, "negative": 1 - chance})
    return answers


def fragile(texts):
    """As `steady`, but the tautology turns its answer round."""
    return [
        dict(zip(odds, reversed(odds.values()), strict=True)) if "is not true" in text else odds
        for text, odds in zip(texts, steady(texts), strict=True)
    ]


@robuststance.attack(english_only=True)
def sign_off(text, rng, device="phone"):
    return f"{text} {rng.choice(['Sent', 'Written'])} on my {device}."


@robuststance.check
def short(original, changed):
    return "too long" if len(changed) > 75 else None


@dataclass(kw_only=True)
class Threes(WordAttack):
    name = "threes"

    def rewrites(self, word):
        return [word.replace("e", "3")]


@dataclass(kw_only=True)
class Shout(EditAttack):
    name = "shout"
    english_only = True

    words: float = 1

    @property
    def checks(self):
        return [lambda variant: "one edit" if len(variant.edits) < 2 else None]

    def prepare(self, examples, scope):
        self.least = min(len(example.text.split()) for example in examples[: scope.window])

    def edit(self, text, rng):
        if not text.fits_window or text.target or len(text.words) == self.least:
            raise NotApplicable("too short")
        chosen = rng.sample(text.words, text.budget(self.words))
        edits = [word.to(word.text.upper()) for word in chosen if word.text.islower()]
        edits.append(Edit(len(text.text), len(text.text), "!"))
        return [edit for edit in edits if text.accepts(edit)]
