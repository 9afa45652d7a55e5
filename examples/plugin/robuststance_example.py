"""A plugin for robuststance: an attack as a function, one as a class, and a check."""

import re
from dataclasses import dataclass

from robuststance import EditAttack, NotApplicable, attack, check


@attack(english_only=True)
def sign_off(text, rng, device="phone"):
    """Appends the signature of a mail program."""
    if text.rstrip().endswith((".", "!")):
        return f"{text.rstrip()} {rng.choice(['Sent', 'Written'])} on my {device}."
    return None


@check
def fits_a_tweet(original, changed):
    """The variant has at most 280 characters."""
    return "longer than a tweet" if len(changed) > 280 else None


@dataclass(kw_only=True)
class Stretch(EditAttack):
    """Draws out the vowel of an intensifier: sooo good."""

    name = "stretch"
    english_only = True

    length: int = 3

    @property
    def checks(self):
        return [fits_a_tweet]

    def moves(self, text, rng):
        return [
            [word.to(re.sub("(?i)[eo]", lambda vowel: vowel[0] * self.length, word.text, count=1))]
            for word in text.words
            if word.text.lower() in ("so", "very", "really", "totally")
        ]

    def edit(self, text, rng):
        if moves := self.moves(text, rng):
            return rng.choice(moves)
        raise NotApplicable("no intensifier")
