import re
import tomllib

from support import ROOT


def trigrams(templates):
    pieces = [piece for template in templates for piece in template.lower().split("{text}")]
    sentences = [re.findall(r"[\w']+", piece) for piece in pieces]
    return {tuple(words[n : n + 3]) for words in sentences for n in range(len(words) - 2)}


def test_the_wordings_kept_for_testing_are_unlike_those_trained_on():
    frames = tomllib.loads((ROOT / "scripts" / "reference_frames.toml").read_text())["attacks"]
    paths = (ROOT / "attacks" / "en" / "templates").glob("*.toml")
    banks = [tomllib.loads(path.read_text()) for path in paths if path.stem != "courtesy"]
    groups = [group for bank in banks for group in (bank, *bank.get("group", ()))]
    seen, unseen = (
        trigrams(line for group in groups for line in group.get(part, ()))
        for part in ("seen", "unseen")
    )
    banked = seen | unseen
    assert len(banked) > 500
    new = trigrams(line for attack in frames for line in attack["templates"])
    assert not banked & new

    paths = (ROOT / "attacks" / "en" / "templates" / "training").glob("*.toml")
    trained = trigrams(line for p in paths for line in tomllib.loads(p.read_text())["templates"])
    assert len(trained) > 2000
    assert not trained & (new | unseen)
