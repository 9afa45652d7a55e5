"""Files in the shapes that labelling tools and benchmarks write."""

import json
import zipfile

import pandas as pd
import pyarrow.parquet
import pytest
from support import shared_data

from robuststance import evaluate, perturb
from robuststance.core import InputError
from robuststance.data import limits, read_dataset

A, B, C, D = "The tea was cold.", "Lovely, warm scones!", "A wobbly table.", "We will be back."
PLAIN = [(A, "bad"), (B, "good"), (C, "bad"), (D, "good")]


def task(text, answer="accept", **more):
    return {"text": text, "_input_hash": len(text), "answer": answer, **more}


def test_prodigys_rejected_and_ignored_answers_are_no_labels(write, rows, caplog):
    tasks = [task(text, label=label) for text, label in PLAIN]
    tasks += [task("Rejected one.", "reject", label="good"), task("Skip.", "ignore", label="bad")]
    path = write("db.jsonl", tasks)
    assert rows(path) == PLAIN
    assert (
        "db.jsonl (Prodigy JSON Lines): 4 rows; text = text, label = label; "
        "labels: 'bad' 2, 'good' 2; left out: 1 rejected, 1 ignored."
    ) in caplog.text
    assert rows(pd.DataFrame(tasks)) == PLAIN
    assert rows(write("db.csv", pd.DataFrame(tasks).to_csv())) == PLAIN
    assert {label for _, label in rows(path, label="answer")} == {"accept", "reject"}
    assert len(rows(path, no_labels=True)) == 6


def test_prodigys_one_label_is_accepted_or_rejected(write, rows):
    tasks = [
        task(A, label="GRIPE"),
        task(B, "Reject", label="gripe "),
        task(C, "ignore", label="GRIPE"),
    ]
    assert rows(write("db.jsonl", tasks)) == [(A, "GRIPE"), (B, "not GRIPE")]


def test_prodigys_choices_are_the_labels(write, rows):
    tasks = [task(text, accept=[label], options=[{"id": "bad"}]) for text, label in PLAIN]
    assert rows(write("db.jsonl", [*tasks, task("No.", "reject", accept=["bad"])])) == PLAIN
    several = [task(A, accept=["tea", "heat"]), task(B, accept=[])]
    assert rows(write("db.jsonl", several)) == [(A, ("heat", "tea")), (B, ())]


def test_a_text_that_prodigy_asked_about_for_each_label_is_one_row(write, rows):
    asked = [
        (A, "tea", "accept"),
        (B, "tea", "reject"),
        (A, "heat", "accept"),
        (B, "heat", "accept"),
    ]
    path = write("db.jsonl", [task(text, answer, label=label) for text, label, answer in asked])
    assert rows(path) == [(A, ("heat", "tea")), (B, ("heat",))]


def annotation(*choices, name="mood", kind="choices", **more):
    result = [{"from_name": name, "type": kind, "value": {kind: list(choices)}}]
    return {"result": result if choices else [], "was_cancelled": False, **more}


def studio(text, *annotations, **data):
    return {
        "id": len(text),
        "annotations": annotations,
        "data": {"text": text, **data},
        "total_annotations": len(annotations),
    }


def test_label_studios_annotations_are_weighed(write, rows, caplog):
    bad, good = annotation("bad"), annotation("good")
    tasks = [
        studio(A, bad, label="imported"),
        studio(B, good, bad, good),
        studio(C, good, good, annotation("bad", ground_truth=True)),
        studio(D, annotation("bad", was_cancelled=True), good),
        studio("A tie.", good, bad),
        studio("Cancelled.", annotation(was_cancelled=True)),
        studio("Not begun."),
    ]
    assert rows(write("project.json", tasks)) == PLAIN
    assert "left out: 1 no majority, 1 cancelled, 1 not annotated" in caplog.text


def test_label_studios_several_questions_are_named(write, rows):
    both = annotation("bad")
    both["result"] += annotation(["food", "tea"], ["heat"], name="about", kind="taxonomy")["result"]
    path = write("project.json", [studio(A, both), studio(C, annotation("bad"))])
    with pytest.raises(InputError, match=r"'mood'.*'about'.*--label mood"):
        rows(path)
    assert rows(path, label="about") == [(A, ("heat", "tea")), (C, ())]


def test_label_studios_texts_may_have_any_name(write, rows):
    def named(**data):
        return {"id": 1, "completions": [annotation("bad", name="text")], "data": data}

    assert rows(write("old.json", [named(**{"$undefined$": A})])) == [(A, "bad")]
    dataset = read_dataset(write("old.json", [named(premise=A, hypothesis=B)]))
    assert (dataset.examples[0].text, dataset.examples[0].second) == (A, B)


@pytest.mark.parametrize("name", ["min.json", "export.csv"])
def test_label_studios_flat_exports(write, rows, name):
    def flat(*answers):
        records = [
            {"annotation_id": at, "annotator": at % 2, "id": at, "lead_time": 1.5, "review": text}
            | (
                {"mood": json.dumps(x) if name.endswith("csv") and type(x) is dict else x}
                if x
                else {}
            )
            for at, (text, x) in enumerate(answers)
        ]
        return write(
            name, records if name.endswith("json") else pd.DataFrame(records).to_csv(index=False)
        )

    assert rows(flat(*PLAIN, ("Not begun.", None))) == PLAIN
    assert rows(flat((A, "tea"), (B, {"choices": ["tea", "heat"]}), (C, "tea"), (D, "tea")))[
        :2
    ] == [
        (A, ("tea",)),
        (B, ("heat", "tea")),
    ]


def test_doccanos_rows_that_nobody_labelled_are_left_out(write, rows):
    records = [
        {"id": 1, "text": text, "label": [x] if x else [], "Comments": []}
        for text, x in [*PLAIN, ("Not yet.", "")]
    ]
    assert rows(write("all.jsonl", records)) == PLAIN
    older = [{"id": row["id"], "data": row["text"], "label": row["label"]} for row in records]
    assert rows(write("all.jsonl", older)) == PLAIN
    table = pd.DataFrame(records).assign(label=[*(label for _, label in PLAIN), ""], Comments="")
    assert rows(write("all.csv", table.to_csv(index=False))) == PLAIN


def test_spacys_cats(write, rows):
    cats = [
        {"text": text, "cats": {"bad": float(x == "bad"), "good": x == "good"}} for text, x in PLAIN
    ]
    assert rows(write("cats.jsonl", cats)) == PLAIN
    assert rows(write("cats.json", [[row["text"], {"cats": row["cats"]}] for row in cats])) == PLAIN
    assert rows(write("cats.csv", pd.DataFrame(cats).to_csv(index=False))) == PLAIN
    assert rows(write("cats.parquet", pd.DataFrame(cats).to_parquet())) == PLAIN
    with pytest.raises(InputError, match=r"line 5: the label 'bad' is '0\.7', and must be 0 or 1"):
        rows(write("cats.jsonl", [*cats, {"text": A, "cats": {"bad": 0.7, "good": 0.3}}]))


@pytest.mark.parametrize(
    "form",
    [
        "__label__{1} {0}",
        "__label__{1}\t{0}",
        "__label__{1} , {0}",
        "{0} __label__{1}",
        "__label__{1} {0} __comment__check this",
        '__label__{1},"{0}"',
    ],
)
def test_fasttexts_lines(write, rows, form):
    assert rows(write("a.txt", "".join(form.format(*row) + "\r\n" for row in PLAIN))) == PLAIN


def test_fasttexts_several_labels_and_trecs_two_levels(write, rows):
    assert rows(write("a.valid", f"__label__tea __label__heat {A}\n__label__tea {B}\n")) == [
        (A, ("heat", "tea")),
        (B, ("tea",)),
    ]
    path = write("TREC_10.label", "LOC:city Where is the tea , then ?\nHUM:ind Who baked it ?\n")
    assert rows(path) == [("Where is the tea , then ?", "LOC:city"), ("Who baked it ?", "HUM:ind")]
    assert [label for _, label in rows(path, label="coarse")] == ["LOC", "HUM"]


GLUE = {
    "CoLA": (None, "ab0{n}\t{bit}\t{star}\t{a}", "text=4 label=2"),
    "MRPC": (
        "Quality\t#1 ID\t#2 ID\t#1 String\t#2 String",
        '{bit}\t{n}\t9{n}\t" {a}\t{b}',
        "text=#1 String second=#2 String label=Quality",
    ),
    "QQP": (
        "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate",
        "{n}\t1{n}\t2{n}\t{a}\t{b}\t{bit}",
        "text=question1 second=question2 label=is_duplicate",
    ),
    "QNLI": (
        "index\tquestion\tsentence\tlabel",
        "{n}\t{a}\t{b}\t{bit}",
        "text=question second=sentence label=label",
    ),
    "MNLI": (
        "index\tpairID\tgenre\tsentence1_parse\tsentence1\tsentence2\tlabel1\tgold_label",
        "{n}\t{n}e\tg{bit}\t(S {a})\t{a}\t{b}\tx\t{bit}",
        "text=sentence1 second=sentence2 label=gold_label",
    ),
    "MNLI's test": (
        "index\tpromptID\tpairID\tgenre\tsentence1_parse\tsentence1\tsentence2",
        "{n}\t{n}\t{n}\tg{bit}\t(ROOT (S (NP {a})))\t{a}\t{b}",
        "text=sentence1 second=sentence2",
    ),
    "QQP's test": ("id\tquestion1\tquestion2", "{n}\t{a}\t{b}", "text=question1 second=question2"),
    "SST-2's test": ("index\tsentence", "{n}\t{a}", "text=sentence"),
}


@pytest.mark.parametrize("name", GLUE)
def test_glues_files_as_published(write, name):
    header, row, roles = GLUE[name]
    lines = [
        row.format(
            n=n % 2 if name == "CoLA" else n,
            bit=int(n % 3 > 0),
            star="" if n % 3 else "??"[: n % 2 + 1],
            a=f"Pot {n} of the tea is cold .",
            b=f"Cup {n} is warm .",
        )
        for n in range(12)
    ]
    dataset = read_dataset(
        write("dev.tsv", "\n".join(filter(None, [header, *lines]))), labelled=None
    )
    assert " ".join(f"{role}={column}" for role, column in dataset.columns.items()) == roles
    assert len(dataset.examples) == 12


LINES = ['"Quoted to the end." ', '"An open quote', "", "Hi, my tea is cold", "message", 'is 12"']


def test_lines_are_kept_as_they_stand_beside_their_labels(write, rows):
    texts, labels = (
        write("a.txt", "\n".join(LINES) + "\n\n"),
        write("b.txt", "0\n1\n1\n0\n1\n0\n\n"),
    )
    assert rows(texts) == [(line, "") for line in LINES if line]
    expected = [(line, label) for line, label in zip(LINES, "011010", strict=True) if line]
    assert rows(texts, label_file=labels) == expected
    assert rows(texts, label_file=write("b.txt", "label\n0\n1\n1\n0\n1\n0")) == expected
    with pytest.raises(InputError, match=r"a\.txt has 6 rows, but .*b\.txt has 5 labels"):
        rows(texts, label_file=write("b.txt", "0\n1\n0\n1\n0\n"))


@pytest.mark.parametrize("form", ["{1} {0}", "{0}@{1}", "{1} ||| {0}", "{0} ::: {1}"])
def test_a_label_in_each_line_is_not_left_in_its_text(write, rows, form):
    expected = [(text, str(at % 2)) for at, (text, _) in enumerate(PLAIN)]
    assert rows(write("a.test", "\n".join(form.format(*row) for row in expected))) == expected
    numbered = [f"{at} {text} @user" for at, (text, _) in enumerate(PLAIN)]
    assert rows(write("a.txt", "\n".join(numbered))) == [(line, "") for line in numbered]


def test_a_first_word_with_an_underscore_is_a_label(write, rows):
    expected = [(text, f"quite_{label}") for text, label in PLAIN]
    assert rows(write("a.txt", "".join(f"{y} {x}\n" for x, y in expected))) == expected


def test_sentences_that_each_have_a_comma_are_no_table(write, rows):
    lines = [
        "Hi, the tea is cold",
        "Hi, where is my cake",
        "It cost 1,000",
        "Hi, a spoon please",
    ]
    assert rows(write("a.txt", "\n".join(lines))) == [(line, "") for line in lines]
    assert rows(write("a.txt", "".join(f"{x};{y}\n" for x, y in PLAIN))) == PLAIN


def test_a_table_of_labels_must_agree_on_the_ids(write, rows):
    texts = write("test.csv", f"id,text\na1,{A}\nb2,{C}\nc3,{D}\n")
    flags = write("labels.csv", "id,tea,heat,chair\na1,1,1,0\nb2,0,0,1\nc3,-1,-1,-1\n")
    assert rows(texts, label_file=flags) == [(A, ("heat", "tea")), (C, ("chair",))]
    assert rows(texts, label_file=write("l.csv", "a1,bad\nb2,bad\nc3,good\n"))[2] == (D, "good")
    assert rows(texts, label_file=write("l.csv", "odd\nbad\ngood\n"))[0] == (A, "odd")
    with pytest.raises(InputError, match=r"line 2 is 'a1', but that row of .* is 'b2'"):
        rows(texts, label_file=write("l.csv", "b2,bad\na1,bad\nc3,good\n"))


def test_tweetevals_folder_has_splits_and_names(write, rows):
    for split in ("val", "test"):
        path = write(f"set/{split}_text.txt", "".join(f"{text}\n" for text, _ in PLAIN))
        write(f"set/{split}_labels.txt", "0\n1\n0\n1\n")
    write("set/mapping.txt", "0\tbad\n1\tgood")
    assert rows(path) == rows(path.parent, split="val") == PLAIN
    assert read_dataset(path, drop_label="0").labels == {"good": 2}
    with pytest.raises(InputError, match=r"splits 'test', 'val'. Choose one, as in --split test"):
        rows(path.parent)


def test_a_folder_for_each_class(write, rows, tmp_path, monkeypatch):
    for split in ("train", "test"):
        for at, (text, label) in enumerate(PLAIN):
            write(
                f"films/{split}/{label}/{at}_7.txt",
                f"{text}\r\n".encode("utf-16" if at else "utf-8"),
            )
    for stray in ("test/bad/.DS_Store", "test/urls_bad.txt", "test/unsup/0.txt", "README"):
        write(f"films/{stray}", "not a review")
    expected = sorted(PLAIN, key=lambda row: row[1])
    assert rows(tmp_path / "films/test") == rows(tmp_path / "films", split="test") == expected
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 18)
    with pytest.raises(InputError, match=r"good.1_7\.txt"):
        rows(tmp_path / "films/test")


def test_folders_of_tables_are_not_classes(write, rows, tmp_path):
    for language in ("de", "en"):
        write(f"{language}/all.csv", f"text,label\n{A},bad\n")
    with pytest.raises(InputError, match="Name a data file"):
        rows(tmp_path)


RECORDS = [{"text": text, "label": label} for text, label in PLAIN]


@pytest.mark.parametrize("part", [PLAIN, RECORDS, pd.DataFrame(RECORDS).to_dict("list")])
def test_one_json_object_with_several_splits(write, rows, part):
    path = write("all.json", {"oos_test": [["other", "oos"]], "train": part, "test": part})
    assert rows(path, split="TEST") == PLAIN
    with pytest.raises(
        InputError, match="no split 'dev', but the splits 'oos_test', 'train', 'test'"
    ):
        rows(path, split="dev")


def test_a_split_may_be_a_column_or_a_sheet(write, rows, tmp_path):
    frame = pd.DataFrame(RECORDS, index=list("wxyz")).assign(split=["train", "test"] * 2)
    assert rows(frame, split="test") == PLAIN[1::2]
    assert list(read_dataset(frame, split="test").index) == ["x", "z"]
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, part in frame.groupby("split"):
            part.to_excel(book, sheet_name=name, index=False)
    assert rows(tmp_path / "a.xlsx", split="train") == PLAIN[::2]
    with pytest.raises(InputError, match="has no splits"):
        rows(RECORDS, split="test")


def test_datasets_keeps_its_class_names_in_folders_and_parquet(rows, tmp_path):
    datasets = pytest.importorskip("datasets")
    names = datasets.ClassLabel(names=["good", "bad"])
    table = {
        "text": [A, B, C, D, "Hidden."],
        "label": [1, 0, 1, 0, -1],
        "tags": [[0, 1], [], [1], [0], []],
    }
    dataset = datasets.Dataset.from_dict(table).cast_column("label", names)
    dataset = dataset.cast_column("tags", datasets.Sequence(names))
    dataset.to_parquet(tmp_path / "a.parquet")
    datasets.DatasetDict(train=dataset.select([0]), test=dataset).save_to_disk(tmp_path / "saved")
    assert rows(tmp_path / "saved", split="test") == PLAIN
    for source in (dataset, tmp_path / "a.parquet", tmp_path / "saved/test"):
        assert rows(source) == PLAIN
        assert rows(source, label="tags")[:2] == [(A, ("bad", "good")), (B, ())]
    with pytest.raises(InputError, match=r"labels are hidden.*--no-labels"):
        rows(dataset.select([4]))
    (arrow,) = (tmp_path / "saved/test").glob("*.arrow")
    with pytest.raises(InputError, match="Give the folder"):
        rows(arrow)
    arrow.write_bytes(arrow.read_bytes()[:-99])
    with pytest.raises(InputError, match="not a readable datasets folder"):
        rows(arrow.parent)


def test_what_was_stored_with_the_numbers_of_named_classes_still_serves(write, tmp_path):
    def model(texts):
        return [int(text in (B, D)) for text in texts]

    table = pyarrow.table({"text": [A, B, C, D], "label": [0, 1, 0, 1]})
    features = {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}}
    named = table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(named, path := tmp_path / "a.parquet")
    old = evaluate(model, table.to_pylist(), "swap")
    variants = write("v.jsonl", list(perturb(table.to_pylist(), "swap")))
    for again in (evaluate(model, path, baseline=old), evaluate(model, path, variants=variants)):
        assert list(again.rows["variant"]) == list(old.rows["variant"])
        assert again.summary()["clean"]["score"] == 100


@pytest.mark.parametrize("title", ["Emotions, as of March\t\n", "Export\n\n", "Report\nMarch\n"])
def test_a_title_is_no_row_of_a_table_without_a_header(rows, write, caplog, title):
    body = f"{A}\t15\n{B}\t0,15\n{C}\t0\n{D}\t15\n{A} Yes.\t0\n"
    assert rows(write("a.tsv", title + body)) == rows(write("b.tsv", body))
    assert "line 1 is taken for a title" in caplog.text


def test_a_first_text_with_none_of_the_labels_is_no_title(rows, write):
    body = f"{A}\t\n{B}\t0,15\n{C}\t0\n{D}\t15\n{A} Yes.\t\n{B} No.\t0\n"
    assert rows(write("a.tsv", body))[0] == (A, ())
    assert rows(write("b.tsv", f"Report\t\n\t\n{body}"))[0] == (A, ())


def test_label_studios_question_may_have_a_targets_name(rows, write):
    own = {"id": 1, "annotator": 1, "annotation_id": 1}
    answers = {A: {"choices": ["tea", "heat"]}, B: "tea"}
    path = write("a.json", [{"text": text, "topic": answers[text], **own} for text in answers])
    assert rows(path) == [(A, ("heat", "tea")), (B, ("tea",))]


def test_spacys_pairs_of_a_text_and_its_cats(rows, write):
    pairs = [[text, {"cats": {"up": up, "down": not up}}] for text, up in ((A, False), (B, True))]
    assert rows(write("a.json", pairs)) == [(A, "down"), (B, "up")]


def test_unlabelled_is_no_class(rows, write):
    path = write("a.csv", f"text,label\n{A},bad\n{C},unlabeled\n{D},good\n")
    assert rows(path) == [(A, "bad"), (D, "good")]


def test_a_header_of_identifiers_needs_no_warning(rows, write, caplog):
    path = write("a.csv", f"case_id,test_case,label_gold\n1,{A},bad\n2,{D},good\n3,{C},bad\n")
    assert rows(path) == [(A, "bad"), (D, "good"), (C, "bad")]
    assert "WARNING" not in caplog.text


def test_excels_escapes_are_undone_once(rows, tmp_path):
    """openpyxl writes its strings inline, so Excel's table of shared ones is put in by hand."""
    main = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    shared = (
        f'<Override PartName="/xl/strings.xml" ContentType="{main}.sharedStrings+xml"/></Types>'
    )
    pd.DataFrame({"text": [0, 1], "label": ["bad", "good"]}).to_excel(
        tmp_path / "old.xlsx", index=False
    )
    with (
        zipfile.ZipFile(tmp_path / "old.xlsx") as old,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name).decode().replace("</Types>", shared)
            new.writestr(name, content.replace('t="n"', 't="s"'))
        new.writestr(
            "xl/strings.xml",
            '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
            "<si><t>a_x005F_x0041_b</t></si><si><t>a_x000D_b</t></si></sst>",
        )
    assert rows(tmp_path / "a.xlsx") == [("a_x0041_b", "bad"), ("a\rb", "good")]


def test_the_public_files_of_these_shapes_load_whole():
    tweets = read_dataset(shared_data("sentiment/tweets"))
    assert tweets.labels == {"negative": 312, "neutral": 869, "positive": 819}
    folds = [read_dataset(x) for x in shared_data("intent/nlupp_banking").glob("*.json")]
    labels = [row.label for fold in folds for row in fold.examples]
    assert (len(labels), labels.count(()), len(set().union(*labels))) == (1039, 51, 48)
