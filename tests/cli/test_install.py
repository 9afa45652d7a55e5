"""Installed outside the checkout, the package runs the main job on its own data files."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, STANCE


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the working tree's files, so that no build leaves anything in ours."""
    folder = tmp_path_factory.mktemp("source") / "checkout"
    shutil.copytree(
        ROOT,
        folder,
        ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "runs"),
    )
    call("git", "init", "-q", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm.", cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, source, origin):
    requirement = f"git+{source.as_uri()}"
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source)
        (requirement,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    flags = "--no-deps", "--no-build-isolation", "--no-compile", "--target", site
    call(sys.executable, "-m", "pip", "install", *flags, requirement)
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bin", "robuststance"}
    assert (site / "robuststance" / "py.typed").exists()

    # -S keeps the editable install of the checkout out of reach.
    path = os.pathsep.join([str(site), *(p for p in sys.path if p.endswith("site-packages"))])
    command = sys.executable, "-S", site / "bin" / "robuststance"
    job = "attack", "stance-baseline", STANCE, "--limit", 10, "--json", "--html", "report.html"
    summary = json.loads(call(*command, *job, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}))
    assert summary["attacks"]["typos"]["valid"] > 5
    assert summary["resilience"]["relative"] is not None
    assert (tmp_path / "report.html").exists()
