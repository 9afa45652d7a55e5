"""A script written for a release finds its commands, flags, attacks, keys, suites and models."""

from pathlib import Path

import pytest
from release.command_line import built_ins, commands


@pytest.mark.parametrize("release", ["9defce7", "137d901"])
def test_nothing_is_gone(release):
    released = (Path(__file__).parent / release / "commands.txt").read_text().splitlines()
    assert sorted(set(released) - {*commands(), *built_ins()}) == []
