"""Keys for a server: read from the environment, and kept out of all that is shown or stored."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.core import InputError

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(
    r"(key|(?<![a-z])token|(access|auth|api)token|secret|passw(or)?d|auth(orization)?"
    r"|credentials?|sig(nature)?|cookie|bearer|jwt)$",
    re.IGNORECASE,
)


def read_secret(variable: str, *, spaces: bool = False) -> str:
    value = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[ -~]*" if spaces else r"[!-~]*", value):
        raise InputError(f"The key in {variable} has a space or a character that no key has.")
    return value


def without_secrets(body: Any, found: list[str], secret: bool = False) -> Any:
    """A body as it may be recorded. The values that were taken out are added to `found`."""
    if isinstance(body, Mapping):
        return {
            key: without_secrets(value, found, secret or _is_secret(key))
            for key, value in body.items()
        }
    if isinstance(body, list | tuple):
        return [without_secrets(value, found, secret) for value in body]
    if not (secret and isinstance(body, str)):
        return body
    found.append(body)
    return HIDDEN


def hide(text: str, secrets: Iterable[str], shortest: int) -> str:
    """Also finds the key of `Bearer KEY` alone, and a key as JSON spells it."""
    forms = {form for one in secrets for form in (one, one.rpartition(" ")[2])}
    forms |= {
        json.dumps(form)[1:-1].replace("/", slash) for form in forms for slash in ("/", r"\/")
    }
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, HIDDEN) if len(form) >= shortest else text
    return text


def public_url(url: str, what: str) -> tuple[str, dict[str, str]]:
    """The URL without its query, and what a run records of the two. No error repeats either."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise InputError(f"{what} is a URL that starts with http:// or https:// and names a host.")
    names = [name for name, _ in parse_qsl(parts.query, keep_blank_values=True)]
    if "@" in parts.netloc or parts.fragment or any(n == "code" or _is_secret(n) for n in names):
        raise InputError(
            f"{what} is recorded in the run, so it takes no password, key or fragment. Put the key "
            "in an environment variable, and name that with --api-key-env or --header-env."
        )
    bare = url.partition("?")[0]
    if names in ([], ["api-version"]):
        return bare, {"url": url}
    # Any other parameter could be a key under a name that is not known here.
    return bare, {"url": bare, "query": digest_of(parts.query)[:12]}


def _is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))))
