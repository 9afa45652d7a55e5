import csv
import gzip
import io
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robuststance.core import InputError
from robuststance.data import read_dataset, read_table

ROWS = [
    ("Good food, and plenty of it.", "pos"),
    ('They call it a "café"; it isn\'t.', "neg"),
    ("Two lines:\nboth dull", "neg"),
    ("NA", "pos"),
    ("It's  v2.1 (really)! ", "pos"),
]


def written(rows=ROWS, header=("text", "label"), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(
        [header, *rows] if header else rows
    )
    return stream.getvalue()


CLEAN = written()


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(row.text, row.label) for row in read_dataset(path, **options).examples]

    return read


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "pipes": written(delimiter="|"),
    "spaces": written(delimiter=" ", quoting=csv.QUOTE_ALL),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "single quotes": written(quotechar="'"),
    "all in single quotes": written(quotechar="'", quoting=csv.QUOTE_ALL),
    "backslash escapes": written(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CRLF between rows only": written(lineterminator="\r\n"),
    "CR CR LF": written(lineterminator="\r\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "UTF-16 BE without BOM": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "gzip under another name": gzip.compress(CLEAN.encode()),
    "no header": written(header=None),
    "no header, semicolons": written(header=None, delimiter=";"),
    "no header, label first": written([row[::-1] for row in ROWS], None),
    "pandas' numbers for names": written([(n, *row) for n, row in enumerate(ROWS)], ("", 0, 1)),
    "title": "Reviews, spring 2024\n\n" + CLEAN,
    "title that names a column": "Review text\n" + CLEAN,
    "comments": "# exported today\n# by: me\n" + CLEAN,
    "comments and no header": "# exported today\n" + written(header=None),
    "details above": "Topic,Comment\nRows,pos\n" + CLEAN,
    "many blank lines first": "\n" * 2000 + CLEAN,
    "labels named for a class": written(header=("text", "good")),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "index column": written([(n, *row) for n, row in enumerate(ROWS)], ("", "text", "label")),
    "R's row names": written([(n + 1, *row) for n, row in enumerate(ROWS)]),
    "blank rows": CLEAN.replace("neg\n", "neg\n\n,\n  \n"),
    "trailing separators": written([(*row, "") for row in ROWS]),
    "header in another style": written(header=(" Review Text", "Gold Label ")),
    "unknown names": written(header=("Antwort", "Urteil")),
    "two files joined": written(ROWS[:2]) + "\ufeff" + written(ROWS[2:], ("Text", "Label")),
    "labels in mixed case": CLEAN.replace("NA,pos", "NA, POS "),
    "notes on some rows only": CLEAN.replace("label", "label,notes").replace("NA,pos", "NA,pos,x"),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form):
    assert read(SAME_AS_CLEAN[form]) == ROWS


STRAY_QUOTES = {
    "never closed": ['"An open quote', "plain words", "more words"],
    "closed rows later": ['"An open quote', "plain words", 'is 12"', "more words"],
    "closed in the next row": ['"An open quote', 'is 12"'],
    "at the start": ['"Jaws" is long', "plain words", '"Up" is short'],
    "around a whole text, as elsewhere": ['"To be or not"', 'he said "no"', "plain words"],
    "alone": ['"', "plain words", '"', "more words"],
    "apostrophes": ["'tis the season", "plain words", "for the boys'", "'quoted' words"],
}


@pytest.mark.parametrize("label_first", [False, True])
@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("case", STRAY_QUOTES)
def test_stray_quotes_in_an_unquoted_file_stay_text(read, case, separator, label_first):
    texts = ["first of all", "second of all", *STRAY_QUOTES[case]]
    rows = [(text, str(index % 2)) for index, text in enumerate(texts)]
    step = -1 if label_first else 1
    content = "".join(separator.join(row[::step]) + "\n" for row in [("text", "label"), *rows])
    assert read(content) == rows


def test_a_quotation_keeps_its_quotes_in_tsv_and_loses_them_in_csv(read):
    content = 'text\tlabel\n"To be"\t1\nplain words\t0\nmore words\t1\n'
    assert read(content)[0] == ('"To be"', "1")
    assert read(content.replace("\t", ","))[0] == ("To be", "1")


def test_a_stray_quote_in_a_quoted_file_costs_no_row_and_is_reported(read, caplog):
    rows = read('text,label\n"a, b",1\n"oops,0\nplain,1\n"c, d",0\n')
    assert rows == [("a, b", "1"), ('"oops', "0"), ("plain", "1"), ("c, d", "0")]
    assert "line 3" in caplog.text


def test_a_cell_whose_lines_each_have_a_comma_is_one_text(read):
    rows = [("Well, yes\nand, no", "1"), ("plain words", "0"), ("more words", "1")]
    assert read(written(rows)) == rows


def test_a_stray_quote_beyond_the_sample_swallows_nothing(read):
    rows = [(f"row number {n}", str(n % 2)) for n in range(2500)]
    rows += [('"open', "1"), ("between", "0"), ('shut"', "1")]
    for separator in ",\t":
        assert read("".join(separator.join(row) + "\n" for row in rows)) == rows


def test_a_space_after_each_separator_is_not_part_of_the_text(read):
    assert read('label, text\n1, "a, b"\n0, c d\n') == [("a, b", "1"), ("c d", "0")]


@pytest.mark.parametrize("inside", ",;|")
@pytest.mark.parametrize("separator", ",;|\t")
def test_a_mark_in_every_text_is_not_taken_for_the_separator(read, separator, inside):
    rows = [(f"part {n}{inside} and part {n + 1}", str(n % 2)) for n in range(4)]
    assert read(written(rows, None, delimiter=separator)) == rows


def test_a_markdown_table_is_read(read):
    content = "| text      | label |\n|:----------|---:|\n| good film | 1 |\n| bad one   | 0 |\n"
    assert read(content, "data.txt") == [("good film", "1"), ("bad one", "0")]


def test_a_class_name_over_yes_and_no_is_a_header(read):
    assert read("text,favor\ngood film,yes\nbad one,no\n") == [
        ("good film", "yes"),
        ("bad one", "no"),
    ]


def test_a_lone_carriage_return_is_part_of_the_text(read):
    assert read("text,label\none\rtwo,1\nthree,0\n") == [("one\rtwo", "1"), ("three", "0")]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("text,label\nfine,1\nwell, not fine,0\nok,1\n", 3),
        ("label,text\n1,fine\n0,well, not fine\n1,ok\n", 3),
        ("label,text\n1,all, of them\n0,well, not fine\n1,ok, then\n", 2),
        ("label,text,\n1,fine,\n0,well, not fine,\n1,ok,\n", 3),
        ("label,text,notes\n1,fine,\n0,well, not fine,\n1,ok,\n", 3),
        ("label,text\n1,broken\nin two\n0,fine\n", 3),
        ('text,label\n"a, b",1\n"c, d"\nfine,0\n', 3),
        ('text,label\n"a, b",1\nfine,0\n"cut short, her', 4),
        ('text,label\n"a, b",1\n"He said "hi", then left",0\n', 3),
        ('text,label\n"two\nlines",1\nno label,\n', 4),
        ("Has no label at all.,\nSecond text here.,1\nThird text here.,0\nFourth text,1\n", 1),
        ("1,so far so good\n0,well, not fine\n1,more of it\n0,and more\n", 2),
    ],
)
def test_a_broken_row_is_refused_with_its_line(read, content, line):
    with pytest.raises(InputError, match=rf"data\.csv, line {line}:"):
        read(content)


@pytest.mark.parametrize(
    "first", ["text,pos", "Review,neg", "Nice,pos", "label,positive", "A rare class here.,mixed"]
)
def test_a_first_row_that_looks_like_a_header_but_is_data_is_kept(read, first):
    assert read(f"{first}\n" + written(header=None)) == [tuple(first.split(",")), *ROWS]


def test_a_first_row_with_a_bad_label_is_not_taken_for_a_header(read):
    rows = [
        ("The first of several texts.", "n/a"),
        *((f"text {n} of it", str(n % 2)) for n in range(6)),
    ]
    assert read(written(rows, None), text=1, label=2) == rows


def test_a_header_of_long_questions_is_a_header_and_the_guess_is_reported(read, caplog):
    rows = [(f"answer number {n}", str(n % 2)) for n in range(6)]
    assert read(written(rows, ("What did you think of it?", "Would you come again?"))) == rows
    assert "taken for the header" in caplog.text


@pytest.mark.parametrize("header", ["", "text\n"])
def test_a_list_of_texts_keeps_its_commas(read, header):
    texts = ["Well, it is fine.", "No commas here.", "One, two, three.", "The end of it."]
    found = read(header + "\n".join(texts), "data.txt", labelled=False)
    assert found == [(text, "") for text in texts]


def test_cp1252_pasted_into_utf8_spoils_neither(read, caplog):
    content = "text,label\n日本 café,1\n".encode() + "it’s so,0\n".encode("cp1252")
    assert read(content) == [("日本 café", "1"), ("it’s so", "0")]
    assert "line 3" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Очень хороший фильм", "cp1251"), ("这部电影非常好", "gbk"), ("とても良い映画", "shift_jis")],
)
def test_other_code_pages_are_refused_and_not_garbled(read, text, encoding):
    with pytest.raises(InputError, match=r"line 2.*UTF-8"):
        read(f"text,label\n{text},1\n".encode(encoding))


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_the_encoding_can_be_named(read, encoding):
    content = "text,label\nОчень хороший фильм,1\n".encode(encoding)
    assert read(content, encoding=encoding) == [("Очень хороший фильм", "1")]
    with pytest.raises(InputError, match=r"not ascii throughout.*--encoding"):
        read(content, encoding="ascii")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read(content, encoding="klingon")


def test_the_delimiter_can_be_named(read):
    assert read(written(delimiter="~"), delimiter="~") == ROWS
    assert read(written(delimiter="\t"), delimiter="tab") == ROWS
    with pytest.raises(InputError, match="--delimiter takes one character"):
        read(CLEAN, delimiter="::")


def test_spaces_around_quoted_cells_are_not_part_of_them(read):
    content = 'label,text\n1,"a, b"\n0, "c, d"\n1,"e, f" \n'
    assert read(content) == [("a, b", "1"), ("c, d", "0"), ("e, f", "1")]


def test_a_pipe_is_read():
    out, into = os.pipe()
    os.write(into, CLEAN.encode())
    os.close(into)
    try:
        assert len(read_dataset(f"/dev/fd/{out}").examples) == len(ROWS)
    finally:
        os.close(out)


def test_records_give_lines_and_distinct_columns(tmp_path):
    path = tmp_path / "audit.csv"
    path.write_text('item,verdict,,verdict\n1,"a\nb",x,y\n\n2\n')
    table = read_table(path, columns=["item", "verdict"])
    assert table.columns == ["item", "verdict", "3", "verdict (column 4)"]
    assert [(line, row["item"], row["verdict"]) for line, row in table.records()] == [
        (2, "1", "a\nb"),
        (5, "2", ""),
    ]


def test_reading_a_csv_imports_no_heavy_library(tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN, encoding="utf-8")
    code = (
        "import sys; from robuststance.data import read_dataset; read_dataset('data.csv');"
        "print(sorted({'pandas', 'numpy', 'pyarrow', 'openpyxl', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"[]"


PIECES = st.sampled_from([*"\"',;\t|\n \\01é", "word", "two words", ",1\n", '""'])
TEXTS = st.lists(PIECES, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    texts=st.lists(TEXTS, min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    step=st.sampled_from([1, -1]),
)
def test_what_a_csv_writer_wrote_reads_back(tmp_path_factory, texts, delimiter, quoting, step):
    rows = [(text, ("pro", "con")[index % 2]) for index, text in enumerate(texts)]
    header, *body = (row[::step] for row in [("text", "label"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written(body, header, delimiter=delimiter, quoting=quoting).encode())
    assert [(row.text, row.label) for row in read_dataset(path).examples] == rows


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(texts=st.lists(TEXTS.filter(lambda text: not {"\t", "\n"} & set(text)), min_size=1))
def test_an_unquoted_tsv_never_loses_a_row(tmp_path_factory, texts):
    labels = [("pro", "con")[index % 2] for index in range(len(texts))]
    path = tmp_path_factory.getbasetemp() / "unquoted.tsv"
    lines = (f"{text}\t{label}\n" for text, label in zip(texts, labels, strict=True))
    path.write_bytes(("text\tlabel\n" + "".join(lines)).encode())
    dataset = read_dataset(path)
    assert len(dataset.examples) + len(dataset.skipped) == len(texts)
    assert all(row.label == labels[row.id] for row in dataset.examples)
