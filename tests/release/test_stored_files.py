from release.stored_files import lost


def test_the_comparison_of_old_and_new_sees_a_loss():
    old = {"a": [1, {"b": 0.5}], "c": None}
    assert not lost(old, {"a": [1, {"b": 0.5, "new": 1}], "c": None})
    assert len(lost(old, {"a": [1, {"b": 0.6}]})) == 2


def test_the_name_of_a_sweep_is_looked_for_where_the_format_keeps_it():
    def run(**attack):
        return {"settings": {"attacks": {"swap:words=1": attack}}}

    assert lost(run(family="swap"), run(family="swap"))
    assert not lost(run(family="swap"), run(family="typo", sweep="swap"))
    assert lost(run(family="swap"), run(family="swap", sweep=None))
    assert lost(run(family="swap"), run(family="typo"))
