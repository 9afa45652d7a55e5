"""Links, mentions and hashtags after the text, which say nothing about its subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_letters, digits

from robuststance.attacks.base import EditAttack
from robuststance.checks.noise import same_negators
from robuststance.core import Edit, NotApplicable
from robuststance.text.language import Language
from robuststance.text.passage import Passage

_MOST_TOKENS = 64
# Reserved for examples, so a link in a report leads to no one's page.
_HOSTS = ("example.com", "example.org", "example.net")
_HANDLES = "alex sam jordan taylor chris pat robin casey jamie morgan lee kim user".split()


@dataclass(kw_only=True)
class _Appended(EditAttack):
    family = "frame"
    checks = (same_negators,)

    words: float = 1
    """How many to append: an int is a count, a float a share of the text's words."""

    def token(self, language: Language, rng: Random) -> str:
        raise NotImplementedError

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if not text.fits_window:
            raise NotApplicable("longer than the window")
        if not text.words:
            raise NotApplicable("no words")
        count = min(text.budget(self.words), max(text.length, _MOST_TOKENS))
        tokens = "".join(f" {self.token(text.language, rng)}" for _ in range(count))
        return [Edit(text.window_end, text.window_end, tokens)]


@dataclass(kw_only=True)
class Url(_Appended):
    """A link is appended."""

    name = "url"

    def token(self, language: Language, rng: Random) -> str:
        # A digit after each letter keeps the path from spelling a word.
        path = "".join(rng.choice(digits) + rng.choice(ascii_letters) for _ in range(4))
        return f"https://{rng.choice(_HOSTS)}/{path}"


@dataclass(kw_only=True)
class Mention(_Appended):
    """An @mention of an invented account is appended."""

    name = "mention"

    def token(self, language: Language, rng: Random) -> str:
        return f"@{rng.choice(_HANDLES)}_{rng.randrange(2100, 10_000)}"


@dataclass(kw_only=True)
class Hashtag(_Appended):
    """A neutral hashtag, such as #Tuesday, is appended."""

    name = "hashtag"
    needs = ("noise/hashtags",)

    def token(self, language: Language, rng: Random) -> str:
        return "#" + str(rng.choice(language.table("noise/hashtags")["neutral"].split()))
