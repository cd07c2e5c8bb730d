import numpy as np
import pytest

from msimg import InputError
from msimg.files.tables.layout import read_table

CLEAN = "x,y\n1.5,-2\n1234.25,0.125\n3,4e2\n"
VALUES = [[1.5, -2], [1234.25, 0.125], [3, 400]]


def numbers(text, **layout):
    table = read_table(text if isinstance(text, bytes) else text.encode(), **layout)
    values = table.numbers(table.measured)
    return values[~np.isnan(values[:, 0])].tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN[4:],
        "\ufeff" + CLEAN[4:],
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN[4:].replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace("-", "\u2212"),
        CLEAN.replace("1234.25", '"1,234.25"'),
        'x,y\n"1,5",-2\n"1.234,25","0,125"\n3,400',
        "Survey of 2024\n\n" + CLEAN,
        "Survey,\nSamples,3\n" + CLEAN,
        "Survey\n" + CLEAN[4:],
        "# made by 2 people\n" + CLEAN[4:],
        ",x,y\n0,1.5,-2\n1,1234.25,0.125\n2,3,400\n",
        'id,x,town,y\n7,1.5,"Bath; Avon",-2\n8,1234.25,New York,0.125\n9,3,"a,\nb",400\n',
        b"x,y,name\n1.5,-2,Zo\xeb\n1234.25,0.125,b\n3,400,c\n",
    ],
)
def test_each_form_gives_the_clean_numbers(text):
    assert numbers(text) == VALUES


@pytest.mark.parametrize(
    ("text", "cause", "layout", "first"),
    [
        ("x\n1,5\n2,25\n", "one number or two", {"decimal": ","}, [1.5]),
        ("a;b\n1,234;7\n5;6\n", "fraction or thousands", {"decimal": "."}, [1234, 7]),
        ("a;b\n1.234;7\n5;6\n", "fraction or thousands", {"decimal": "."}, [1.234, 7]),
        ("x,2020\n1,2\n3,4\n", "header or data", {"header": True}, [1, 2]),
        ("0,1\n1.5,2\n3,4\n", "header or data", {"header": False}, [0, 1]),
    ],
)
def test_an_ambiguous_table_asks_for_an_option(text, cause, layout, first):
    with pytest.raises(InputError, match=cause):
        numbers(text)
    assert numbers(text, **layout)[0] == first


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "\n5,oops\n", r"row 6, column 2 \('y'\): 'oops'"),
        (CLEAN + "nan,1\n", "row 5, column 1"),
        (CLEAN + "1_0,1\n", "row 5, column 1"),
        (CLEAN + "5\n", "row 5, column 2.*empty"),
        (CLEAN + "5,6,7\n", "row 5 has 3 cells"),
        (CLEAN + '"5,6\n7,8\n', "row 5.*quote"),
        ("x;y\n1,5;2,5\n3.5;4\n", "row 3, column 1.*decimal mark"),
        ("n,x\na,1\nb,2\nTotal,3\n", "row 4.*summary"),
        ("x,y\n", "no numbers"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        numbers(text)


def test_columns_go_by_name_or_number():
    table = read_table(b"Title\nA,b,1,b\nq,2,3.5,4\nr,2,3.5,4\n", header=True)
    assert [table.column(name) for name in ("a", "1", "4")] == [0, 2, 3]
    for name, cause in ("b", "several"), ("9", "no column '9'"):
        with pytest.raises(InputError, match=cause):
            table.column(name)


def test_rows_come_back_as_they_were_and_text_stays_text(tmp_path):
    content = b"\xef\xbb\xbfTitle\n@name;x;label\nZo\xeb;-1,50;7\n\n=1+1;+2;8\n"
    read_table(content).write(tmp_path / "out.csv", np.array([2, 1]))
    assert (tmp_path / "out.csv").read_bytes().splitlines() == [
        b"\xef\xbb\xbf'@name;x;input_label;label",
        b"Zo\xeb;-1,50;7;2",
        b"'=1+1;+2;8;1",
    ]
