"""Keys for a server: read from the environment, and kept out of all that is shown or stored."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from robuststance.classifiers.templates import PLACE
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


def secrets_in(body: Any, secret: bool = False) -> list[str]:
    """The strings of a request's body that stand under a name such as `api_key`."""
    if isinstance(body, Mapping):
        return [x for key in body for x in secrets_in(body[key], secret or _is_secret(key))]
    if isinstance(body, list | tuple):
        return [x for value in body for x in secrets_in(value, secret)]
    return [body] if secret and isinstance(body, str) else []


def public_body(body: Any) -> Any:
    """As a run records it. A key may stand under any name, so only templates and numbers stay."""
    if isinstance(body, Mapping):
        return {key: public_body(value) for key, value in body.items()}
    if isinstance(body, list | tuple):
        return list(map(public_body, body))
    return HIDDEN if isinstance(body, str) and not PLACE.search(body) else body


def hide(text: str, secrets: Iterable[str], shortest: int) -> str:
    """Also finds the key of `Bearer KEY` alone, and a key as JSON spells it."""
    forms = {form for one in secrets for form in (one, one.rpartition(" ")[2])}
    forms |= {
        json.dumps(form)[1:-1].replace("/", slash) for form in forms for slash in ("/", r"\/")
    }
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, HIDDEN) if len(form) >= shortest else text
    return text


def check_url(url: str, what: str) -> None:
    """No error repeats it."""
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
            f"{what} takes no password, key or fragment, since others can read a command line. Put "
            "the key in an environment variable, and name that with --api-key-env or --header-env."
        )


def _is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))))
