"""The runners from data files to the page, on a tiny random model."""

import csv
import json
import re
import zipfile
from random import Random

import pytest
import tiny_models

from benchmarks.papers import cells, render, s3c, stance
from benchmarks.papers.authors_attacks import authors_attacks
from robuststance import perturb
from robuststance.core import InputError
from robuststance.data import read_dataset
from robuststance.data.pairs.arguments import read_arguments
from robuststance.data.pairs.overlap import count_seen

WORDS = "people should often support this important plan because schools need money".split()


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_models.save(tiny_models.tiny("bert", "MaskedLM"), tmp_path_factory.mktemp("base"))


@pytest.fixture
def folders(tmp_path):
    """The arguments that name a folder of generated data, and where results go."""
    rng = Random(0)

    def text():
        return " ".join(rng.sample(WORDS, 7))

    for part in ("train_rebuilt", "test"):
        rows = [("Target", "text", "label"), *(("Biden", text(), n % 2) for n in range(16))]
        write_csv(tmp_path / "stance" / "ksd_biden" / f"{part}.csv", rows)
    for name in ("perspectrum", "idebate"):
        rows = [(f"d{n // 5}", f"t{n // 10}", text(), ("pro", "con")[n % 2]) for n in range(30)]
        head = ("debate_id", "topic", "argument", "stance")
        write_csv(tmp_path / "s3c" / name / "arguments.csv", [head, *rows])
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as wordnet:
        lines = "  1 The licence", "00000001 05 n 03 plan 0 floor_plan 0 design(p) 1 000 | a gloss"
        wordnet.writestr("wordnet/data.noun", "\n".join(lines))
    return [str(tmp_path), "--cells", str(tmp_path / "cells"), "--work", str(tmp_path / "work")]


def page(folder):
    places = (f"<!-- table: {name} -->\n\n" for name in render.tables(folder / "cells"))
    (folder / "page.md").write_text("".join(places))
    render.main(["--cells", str(folder / "cells"), "--page", str(folder / "page.md")])
    return (folder / "page.md").read_text(encoding="utf-8")


def test_seeds_share_one_contrastive_stage_and_a_run_resumes(
    folders, base, tmp_path, caplog, monkeypatch
):
    command = [*folders, "--datasets", "ksd_biden", "--models", "hard", "baseline", "--seeds", "2"]
    command += ["--set", f"base={base}", "epochs=1", "contrastive_epochs=1", "max_length=32"]
    caplog.set_level("INFO", "robuststance")

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stance, "evidence", interrupt)
        stance.main(command)
    work = tmp_path / "work" / "stance" / "ksd_biden.hard"
    check_shared_encoder(base, work)
    assert json.loads((work / "seed-0" / "robuststance.json").read_text())["shape"] == "text"

    stance.main(command)
    stance.main(command)
    assert caplog.text.count("contrastive, epoch") == 1
    assert caplog.text.count("fine-tuning, epoch") == 4
    assert not work.exists()
    saved = (tmp_path / "cells" / "stance" / "ksd_biden.hard.json").read_text()
    assert len(json.loads(saved)["seeds"]) == len(json.loads(saved)["authors"]["seeds"]) == 2
    assert not any(word in saved for word in WORDS)

    text = page(tmp_path)
    assert re.search(r"\| KSD-Biden \| `hard`† \| [\d. ±]+\(85.2\) \|", text)
    assert "| KSD-Biden | smallest it could show |" in text
    with pytest.raises(InputError, match="differs in: settings"):
        stance.main([*command, "margin=1"])


def test_only_a_fine_tuned_model_is_said_to_have_collapsed(base, tmp_path, caplog):
    train = read_dataset([{"text": "the same words", "label": n % 2} for n in range(16)])
    settings = {"base": str(base), "epochs": 1, "contrastive_epochs": 1, "max_length": 32}
    stance.fine_tuned(train, "hard", settings, tmp_path, 0)
    assert caplog.text.count("COLLAPSED") == 1


def test_with_no_flag_the_runner_asks_for_the_committed_cells():
    for name, model in stance.chosen(stance.parse(["DATA"])):
        job = cells.read_cell(cells.HERE / "cells" / "stance" / f"{name}.{model}.json")["job"]
        assert (job["settings"], job["seeds"]) == (
            stance.SETTINGS,
            stance.default_seeds(name, model),
        )


def check_shared_encoder(base, work):
    from safetensors.torch import load_file

    start, encoder = (load_file(f / "model.safetensors") for f in (base, work / "encoder"))
    layer = "encoder.layer.0.output.dense.weight"
    assert 0 < (encoder[layer] - start[f"bert.{layer}"]).abs().max() < 1e-3
    jobs = [json.loads((work / f"seed-{n}" / "training.json").read_text())["job"] for n in (0, 1)]
    assert {job["base"] for job in jobs} == {str(work / "encoder")}
    heads = [load_file(work / f"seed-{n}" / "model.safetensors") for n in (0, 1)]
    assert (heads[0]["classifier.weight"] - heads[1]["classifier.weight"]).abs().max() > 1e-2


def test_same_side_tables(folders, base, tmp_path):
    s3c.main([*folders, "--statistics"])
    s3c.main([*folders, "--seeds", "2", "--set", f"base={base}", "max_length=32"])
    s3c.main([*folders, "--seeds", "1", "--architectures", str(base), "--lengths", "16", "32"])
    text = page(tmp_path)
    # Six debates of five arguments give 60 pairs.
    assert "| `random` | perspectrum | 48 (84,783) |" in text
    assert "| `disjoint-within` | 0.0 (2.2) |" in text and "(61.4 ± 1.46) |" in text
    assert f"| {base} | 16 | cross |" in text and f"| {base} | 32 | within |" in text


@pytest.mark.parametrize("split", ["random", "disjoint-within", "single"])
def test_a_smaller_split_keeps_whole_debates_and_its_overlap(split):
    table = [
        {"debate_id": n // 8, "argument": f"Point {n}", "stance": ("pro", "con")[n % 2]}
        for n in range(320)
    ]
    arguments, size = read_arguments(table), {"train": 100, "test": 50, "debate": 120}
    whole, _ = s3c.divided(arguments, {"split": split}, 0)
    train, test = s3c.divided(arguments, {"split": split, "size": size}, 0)
    kept = {row.meta["debate"] for row in train.examples}
    assert train.examples == [row for row in whole.examples if row.meta["debate"] in kept]
    assert 100 <= len(train.examples) < 100 + 28 and 0 < len(test.examples) <= 50
    assert count_seen(test, train) == (len(test.examples) if split == "random" else 0)
    shared = {row.meta["debate"] in kept for row in test.examples}
    assert shared == {split != "disjoint-within"}


def test_the_authors_attacks_reject_nothing_and_take_any_synonym(folders, tmp_path):
    test = stance.read_texts(tmp_path / "stance" / "ksd_biden", "test")
    rows = list(perturb(test, authors_attacks(test, tmp_path / "wordnet.zip")))
    assert "rejected" not in {row["status"] for row in rows}
    edits = {
        name: [r["edits"] for r in rows if r["attack"] == f"authors-{name}"]
        for name in ("spelling", "synonym")
    }
    assert {edit["new"] for each in edits["synonym"] for edit in each} == {"floor plan", "design"}
    assert {len(each) for each in edits["spelling"]} == {2}


def test_a_hashtag_does_not_keep_the_authors_attacks_from_a_row(folders, tmp_path):
    test = read_dataset([{"text": "A plan #plan #money #now", "label": n % 2} for n in range(8)])
    rows = list(perturb(test, authors_attacks(test, tmp_path / "wordnet.zip")))
    assert [row["status"] for row in rows] == ["valid"] * 24
    assert all(row["variant"].endswith(" #plan #money #now") for row in rows)


def test_what_is_chosen():
    assert {name for name, _ in stance.chosen(stance.parse(["data"]))} == set(stance.LARGE_TESTS)
    assert len(stance.chosen(stance.parse(["data", "--all"]))) == 16 * 5
    assert len(s3c.chosen(s3c.parse(["data"]))) == 4
    assert len(s3c.chosen(s3c.parse(["data", "--all"]))) == 4 + 2 * 25


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "semeval2016 has none of"),
        (["--set", "epoch=1"], "epoch"),
        (["--set", "seed=1"], "seed"),
    ],
)
def test_bad_input_is_refused_before_training(folders, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        stance.main([*folders, *flags])
    assert not (tmp_path / "work").exists()


@pytest.mark.parametrize(("content", "message"), [('{"format": 2}', "newer"), ("{", "not a cell")])
def test_an_unreadable_cell_is_refused(tmp_path, content, message):
    (tmp_path / "cell.json").write_text(content)
    with pytest.raises(InputError, match=message):
        cells.fill_cell(tmp_path / "cell.json", {}, dict)


def test_the_page_shows_the_committed_cells():
    shown = render.PAGE.read_text(encoding="utf-8")
    assert "<!-- table:" in shown and shown == render.filled(shown, cells.HERE / "cells")


@pytest.mark.parametrize(
    ("group", "figure", "printed"),
    [
        ("mixed", "resilience", [95.74, 98.09, 98.19, 97.98, 98.73]),
        ("mixed", "macro_f1", [68.91, 71.30, 70.11, 69.16, 68.51]),
        ("topics", "resilience", [96.06, 94.54, 96.75, 96.79, 95.16]),
        ("topics", "macro_f1", [66.40, 67.90, 66.67, 68.69, 68.69]),
        ("mixed", "partial", [90.87, 92.39, 93.12, 93.77]),
        ("topics", "partial", [86.96, 90.57, 92.2, 89.66]),
    ],
)
def test_published_figures_give_the_papers_averages(group, figure, printed):
    rows = [row[figure] for row in cells.PUBLISHED["stance"][group].values()]
    averages = [sum(column) / len(rows) for column in zip(*rows, strict=True)]
    assert averages == pytest.approx(printed, abs=0.015)
