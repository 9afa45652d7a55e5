"""Any part of a URL but its host may be a secret, so no other is shown or stored."""

from __future__ import annotations

import re

# `Path` makes one slash of the two. In an attack's specification a URL ends at the next key.
_URL = re.compile(
    r"""(?P<scheme>://|(?i:(?<=http)|(?<=https)):/)
    (?:[^\s/?#]*@)?
    (?P<host>\[[\w:.]*\](?::\d+)?|[\w.-]*(?::\d+)?)
    (?P<rest>(?:/\.\.\.|(?!,\s*[\w-]+\s*=|['".,:;)]+(?:\s|$))\S)*)""",
    re.VERBOSE,
)


def by_host(text: str) -> str:
    """The text, with `/...` for whatever follows the host in each of its URLs."""
    return _URL.sub(lambda url: url["scheme"] + url["host"] + (url["rest"] and "/..."), text)
