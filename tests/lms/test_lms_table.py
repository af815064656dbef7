import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_tools.errors import InputError
from course_tools.lms import parse_number, read_table, table
from tests.lms.lms_models import format_csv


def read_content(directory, content):
    path = directory / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path)


cells = st.text('ab ,;\t"\n\r学é', max_size=5).map(lambda text: f"x{text}x")


@given(
    st.lists(st.lists(cells, min_size=3, max_size=3), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_read_table_inverts_csv_writer(tmp_path_factory, rows, separator, quoting, encoding):
    rows = [["student", "score", "comment"], *rows]
    content = format_csv(rows, separator, quoting).encode(encoding)
    assert read_content(tmp_path_factory.mktemp("table"), content) == rows


@pytest.mark.parametrize(
    "text",
    [
        'student,score\n"Alpha, Ann_101","2,5"',
        'student, score\r\r , \r "Alpha, Ann_101", "2,5"\r',
        "student;score\nAlpha, Ann_101;2,5\n;\n",
        "student\tscore\nAlpha, Ann_101\t2,5\n",
        "\ufeffsep=;\r\nstudent;score\r\nAlpha, Ann_101;2,5",
        '"sep=;";\nstudent;score\nAlpha, Ann_101;2,5',
    ],
)
def test_separator_is_not_confused_with_commas_in_cells(tmp_path, text):
    assert read_content(tmp_path, text) == [["student", "score"], ["Alpha, Ann_101", "2,5"]]


@pytest.mark.parametrize(
    "encoding, names",
    [
        ("cp1252", ["Müller, Zoë", "Núñez, José"]),
        ("gb18030", ["测试甲", "样例玥"]),
        ("utf-16", ["Иванов, Иван", "测试甲"]),
        *(("utf-8", [name]) for name in ["Côté, Éloïse", "Strauß, Jörg", "王伟", "李娜", "محمد"]),
    ],
)
def test_encodings(tmp_path, encoding, names):
    rows = [["Student", "ID", "Section"], *([name, "101", "Sec 1"] for name in names)]
    assert read_content(tmp_path, format_csv(rows).encode(encoding)) == rows


def test_cell_may_exceed_default_csv_field_limit(tmp_path):
    assert read_content(tmp_path, "a,b\n1," + "x" * 200_000)[1] == ["1", "x" * 200_000]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"PK\x03\x04workbook", "workbook"),
        (b"a,b\n1,\0", "CSV UTF-8"),
        ('a,b\n"Alpha, Ann,1\n"Beta, Bo",2\n', "line 3. Check the quotation marks"),
        ('a,b\n"Alpha,1\nBeta,2\n', "quotation marks"),
    ],
)
def test_unreadable_table_names_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_content(tmp_path, content)


def test_absent_file_is_input_error(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "limit, value", [("MAX_TABLE_BYTES", 18), ("MAX_ROW_COUNT", 3), ("MAX_CELL_COUNT", 9)]
)
def test_size_limits(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(table, limit, value)
    assert len(read_content(tmp_path, "a,b,c\n" * 3)) == 3
    with pytest.raises(InputError, match="limit"):
        read_content(tmp_path, "a,b,c\n" * 4)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("20", 20), (" 2.5 ", 2.5), ("-2,5", -2.5), ("+.5", 0.5), ("−１２．５", -12.5),
        ("100,000", 100), ("1,000.50", 1000.5), ("1.000,50", 1000.5), ("1\xa0000,50", 1000.5),
        ("1.25E+01", 12.5), *((text, None) for text in ["", "-", "EX", "nan", "inf", "1e999", "1_0", "50%", "1,2,3", "1.000.000", "9" * 400]),
    ],
)  # fmt: skip
def test_parse_number(text, expected):
    assert parse_number(text) == expected
