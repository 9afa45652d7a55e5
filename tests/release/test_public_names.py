"""A program written from the manual finds all that it names."""

import ast
import inspect
from pathlib import Path
from pkgutil import resolve_name

import pytest

import robuststance
from robuststance.data import read_dataset

RELEASE = "9defce7"
LINES = ast.parse((Path(__file__).parent / "public_names.txt").read_text()).body
CALLS = {ast.unparse(line.value.func): line.value for line in LINES if type(line.value) is ast.Call}
NAMES = [*CALLS, *(ast.unparse(line) for line in LINES if type(line.value) is not ast.Call)]
ARGUMENTS = [
    {"debate": f"d{debate}", "text": f"Point {debate}.{number}", "stance": number % 2}
    for debate in range(10)
    for number in range(4)
]


@pytest.fixture(scope="module")
def objects():
    """One of each thing that a user's program is handed."""
    found = {}

    class Editing(robuststance.EditAttack):
        name = "editing"

        def prepare(self, examples, scope):
            found.update(example=examples[0], scope=scope)

        def edit(self, text, rng):
            found.update(passage=text, word=text.words[0], edit=text.words[0].to("Some"))
            return [found["edit"]]

    class Rewriting(robuststance.WordAttack):
        name = "rewriting"

        def rewrites(self, word):
            return [word.upper()]

    @robuststance.check
    def seeing(variant):
        found["variant"] = variant

    dataset = read_dataset([{"text": f"{word} work.", "label": word} for word in ("fine", "poor")])
    model = robuststance.load_model(lambda texts: ["fine"] * len(texts))
    run = robuststance.evaluate(model, dataset, [Editing()], checks=[seeing])
    verdict = robuststance.check_gate(run, min_resilience=50)
    return found | {
        "dataset": dataset,
        "prediction": model("Fine work."),
        "run": run,
        "comparison": robuststance.compare([run, run]),
        "verdict": verdict,
        "rule": verdict.rules[0],
        "split": robuststance.make_pairs(ARGUMENTS),
        "edit_attack": Editing(),
        "word_attack": Rewriting(),
    }


def keywords(name):
    return {each.arg: ast.literal_eval(each.value) for each in CALLS[name].keywords}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_exists_and_takes_its_arguments(objects, name):
    owner, _, member = name.partition(".")
    found = resolve_name(name) if owner == "robuststance" else getattr(objects[owner], member)
    if name in CALLS:
        signature = inspect.signature(found)
        listed = [argument.id for argument in CALLS[name].args]
        signature.bind(*listed, **keywords(name))
        for argument, parameter in zip(listed, signature.parameters, strict=False):
            assert argument in ("_", parameter)


def test_the_list_holds_the_names_of_a_star_import():
    listed = [name.split(".") for name in NAMES]
    top = {parts[1] for parts in listed if parts[0] == "robuststance" and len(parts) == 2}
    assert top == set(robuststance.__all__)


def test_errors_are_caught_by_their_base_classes():
    assert {robuststance.RobustStanceError, ValueError} <= set(robuststance.InputError.__mro__)
    assert {robuststance.RobustStanceError, RuntimeError} <= set(robuststance.ModelError.__mro__)


def call(name, /, *arguments, **changes):
    """Passes every listed keyword, since a signature with `**options` would take any."""
    name = f"robuststance.{name}"
    return resolve_name(name)(*arguments, **keywords(name) | changes)


def test_the_keywords_for_attacking(released):
    model = call("load_model", "mine.py:steady")
    assert model("A superb film.").label == "positive"
    assert len(call("data.read_dataset", "reviews.csv").examples) == 32
    assert call("normalize", ["so s.t.u.p.i.d"]) == ["so stupid"]

    shout = call("attack")(lambda text: text.upper())
    run = call("evaluate", "mine.py:steady", "reviews.csv", [shout])
    rows = list(call("perturb", "reviews.csv", [shout]))
    assert [row["variant"] for row in rows] == [row["variant"] for row in run.iter_rows()]
    assert all(row["variant"].isupper() for row in rows)

    scored = call("score", "steady/rows.jsonl", name="again")
    assert scored.summary()["settings"]["model"] == "again"
    assert call("check_gate", run, min_resilience=99).passed
    with pytest.raises(AssertionError):
        call("assert_robust", "fragile", min_resilience=99)


def test_the_keywords_for_pairs():
    split = call("make_pairs", ARGUMENTS)
    assert [len(part.examples) for part in (split.train, split.dev, split.test)] == [48, 6, 6]


@pytest.mark.parametrize(
    ("name", "arguments"), [("train_stance", []), ("train_s3c", []), ("harden", ["trained"])]
)
def test_the_keywords_for_training(released, name, arguments):
    """The options are read before the data, so a missing file shows that all were accepted."""
    with pytest.raises(robuststance.InputError, match=r"absent\.csv"):
        call(name, *arguments, "absent.csv")
    with pytest.raises(TypeError, match="unheard_of"):
        call(name, *arguments, "absent.csv", unheard_of=1)
