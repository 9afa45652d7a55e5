"""How much data is read before it is refused."""

from robuststance.core import InputError
from robuststance.files import most_unpacked

TEXT_CHARACTERS = 1_000_000
ROW_CHARACTERS = 16 * TEXT_CHARACTERS
FILE_BYTES = 2 * 1024**3
COLUMNS = 10_000
SAMPLE_ROWS = 1000
"""The rows from which a file's dialect, header and column roles are worked out."""


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name} holds more than 2 GiB unpacked, the limit for a file. Split it, or keep a "
            "sample of its rows."
        )


def check_growth(name: str, size: int, packed: int, *, repeats: bool) -> None:
    if size > (most := most_unpacked(packed, repeats=repeats)):
        raise InputError(
            f"{name} has {packed:,} bytes and would unpack to more than "
            f"{most >> 20:,} MiB, the limit for its size. If it is a real table, "
            "save it as plain CSV or JSON Lines."
        )


def row_too_long(where: str) -> InputError:
    return InputError(
        f"{where}: the row has more than {ROW_CHARACTERS:,} characters. The limit for a text is "
        f"{TEXT_CHARACTERS:,}; shorten it or remove the row."
    )
