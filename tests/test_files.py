import gzip
import json
from functools import partial

import pytest

from robuststance import files
from robuststance.attacks.synonyms import lexicon
from robuststance.core import InputError, RobustStanceError
from robuststance.text.english import tagging

WHOLE = gzip.compress(json.dumps({"words": list(range(999))}).encode())
DAMAGE = {
    "missing": None,
    "empty": b"",
    "cut short": WHOLE[:-20],
    "overwritten": WHOLE[:40] + bytes(40) + WHOLE[80:],
    "not gzip": b"version https://git-lfs.github.com/spec/v1",
    "not JSON": gzip.compress(b"{"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_of_the_package_is_named_with_the_remedy(tmp_path, monkeypatch, damage):
    path = tmp_path / "data.json.gz"
    if DAMAGE[damage] is not None:
        path.write_bytes(DAMAGE[damage])
    monkeypatch.setattr(files, "ATTACK_DATA", tmp_path)
    monkeypatch.setattr(tagging, "TAGGER_FILE", path)
    monkeypatch.setattr(lexicon, "lexicon_file", lambda tier: path)
    for load in (tagging._tagger.__wrapped__, partial(lexicon.lexicon.__wrapped__, "everyday")):
        with pytest.raises(RobustStanceError, match=r"data\.json\.gz.*Reinstall"):
            load()


def test_a_users_own_file_is_not_blamed_on_the_installation(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*words\.txt\.gz: No such file"):
        files.read_attack_data(tmp_path / "words.txt.gz", str.split)
