import pytest
from run_support import balanced, make_run, wrong_at

from benchmarks.papers import render, shipped
from benchmarks.papers.significance import Difference, against_baseline, evidence, holm
from robuststance.core import InputError

GOLD = balanced(200)


def run(broken, model="stance-baseline", gold=GOLD):
    return make_run(gold, gold, {"swap": wrong_at(gold, range(broken))}, model=model)


def drop(ours, baseline):
    cells = {"hard": ours, "baseline": baseline}
    return against_baseline({m: evidence([*map(run, cells[m])]) for m in cells})["hard", "drop"]


def test_without_resamples_it_is_welchs_test():
    from scipy.stats import ttest_ind

    first, second = [86.1, 87.4, 85.0], [61.0, 70.5, 66.2]
    ours, theirs = Difference.of(first, second), ttest_ind(first, second, equal_var=False)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.value + ours.margin() == pytest.approx(theirs.confidence_interval().high)


def test_the_smallest_difference_is_the_textbooks():
    assert Difference(0, 2, 1e6).smallest_shown(1) == pytest.approx(2 * 2.8016, abs=1e-3)
    assert Difference(0, 1, 1e6).smallest_shown(10) == pytest.approx(2.807 + 0.8416, abs=1e-3)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]


def test_rows_are_paired():
    """The models differ on 6 % of the rows. Unpaired, the error would be about 5 points."""
    found = drop([80], [92])
    assert found.value == pytest.approx(-6)
    assert found.error == pytest.approx(100 * (0.06 * 0.94 / 200) ** 0.5, rel=0.1)
    assert found.p < 0.01


def test_seeds_that_disagree_hide_the_same_difference():
    found = drop([60, 80, 100], [72, 92, 112])
    assert found.value == pytest.approx(-6)
    assert found.p > 0.3


def test_cells_of_other_test_sets_are_not_paired():
    cells = {"baseline": evidence([run(4)]), "hard": evidence([run(4, gold=GOLD[::-1])])}
    with pytest.raises(InputError, match="cannot be paired"):
        against_baseline(cells)


def test_shipped_models_from_saved_runs(tmp_path):
    for model, broken in {"baseline": 40, "hard": 10, "random": 38}.items():
        run(broken, f"stance-{model}").save(tmp_path / model)
    runs = [str(tmp_path / model) for model in ("hard", "random", "baseline")]
    shipped.main([*runs, "--cells", str(tmp_path / "cells")])
    text = render.tables(tmp_path / "cells")["other differences"]
    # Macro F1, then the drop; bold is significant.
    assert "| `hard` | +0.0 | **-15.0** |" in text
    assert "| `random` | +0.0 | -1.0 |" in text
    with pytest.raises(InputError, match="stance-baseline"):
        shipped.main([*runs[:2], "--cells", str(tmp_path / "cells")])
