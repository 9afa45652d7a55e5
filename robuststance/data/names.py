"""What people call their columns. Each role has ranks of names; an earlier rank wins."""

from __future__ import annotations

import re
import unicodedata

Ranks = tuple[frozenset[str], ...]


def _ranks(*ranks: str) -> Ranks:
    return tuple(frozenset(rank.split()) for rank in ranks)


TEXT = _ranks(
    "text tweet sentence argument review",
    "texts tweets sentences arguments reviews body content post message comment document "
    "statement utterance perspective passage paragraph article input",
)
LABEL = _ranks(
    "label labels goldlabel stance issameside sameside",
    "gold class sentiment polarity y truth groundtruth",
    "category side",
    "cats intents",
)
TEXT_NAMES = frozenset().union(*TEXT)
LABEL_NAMES = frozenset().union(*LABEL)
LIKELY_LABEL = _ranks("intent intentname tag tags categories classes emotion emotions topics")
"""These only choose among columns whose content could be labels."""
TARGET = _ranks(
    "target",
    *"claim headline motion proposition conclusion aspect entity debatetitle debate".split(),
    *"topic question subject issue".split(),
)
DEBATE = _ranks("debateid", "debate", "debatetitle", "discussionid", "threadid")
TOPIC = _ranks("topic", "topicid", "topicname")
PAIRS = (
    ("premise", "hypothesis"),
    ("first", "second"),
    ("text", "second"),
    ("text", "textpair"),
    ("1string", "2string"),
    ("question", "sentence"),
    ("question", "passage"),
    *(
        (stem + one, stem + other)
        for stem in "argument arg sentence sent text question tweet claim".split()
        for one, other in ("12", "ab")
    ),
)
BOOKKEEPING = frozenset(
    "id idx index unnamed split fold set source url date time user author lang language length "
    "count pred predicted prediction predictions confidence probability note notes remarks".split()
)
"""A name with one of these words is never taken for a text or a label unasked."""

ANNOTATOR = frozenset("annotator ann rater judge worker coder vote".split())
_SPLITS = frozenset("train training dev val valid validation eval test testing".split())
_OTHERS = frozenset("id index original variant".split())
_KNOWN = _OTHERS.union(*TEXT, *LABEL, *TARGET, *DEBATE, *TOPIC, *PAIRS)


def name_key(name: str) -> str:
    """`Is Same Side`, `isSameSide` and `is_same_side ` have one key."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_split(name: str) -> bool:
    return not _SPLITS.isdisjoint(name_words(name))


def is_known(name: str) -> bool:
    return len(name) <= 40 and name_key(name) in _KNOWN
