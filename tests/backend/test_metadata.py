import pytest
from openpyxl import Workbook

from backend.sources.anthology import id_in_name, id_of, published
from backend.sources.metadata import load_metadata
from extraction.errors import UsageError
from tests.support import paper, record, write

CLAIM = {"origin": "user", "title": "Thé, for two", "venue": "INLG", "year": 2021}
XML = """<collection id="W19"><volume id="86"><meta><year>2019</year><venue>inlg</venue></meta>
<paper id="1"><title>On <fixed-case>T</fixed-case>ea</title></paper></volume></collection>"""


def claims(path, file="/papers/tea.pdf", paper_id="sha256-0"):
    return list(load_metadata([path]).claims(paper_id, None, [file]))


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("2023.acl-long.12.pdf", ("2023.acl-long.12", "ACL", 2023)),
        ("2023.ACL-long.12v2 (1).pdf", ("2023.acl-long.12", "ACL", 2023)),
        ("2020.findings-emnlp.3.md", ("2020.findings-emnlp.3", "Findings", 2020)),
        ("D18-1001.tei.xml", ("D18-1001", "EMNLP", 2018)),
        ("P98-1001.txt", ("P98-1001", "ACL", 1998)),
    ],
)
def test_an_id_in_a_file_name_gives_venue_and_year(name, wanted):
    assert (id_in_name(name), *published(id_in_name(name))) == wanted


def test_other_names_are_not_ids():
    assert id_in_name("2401.01234v2.pdf") is None
    assert id_of("https://doi.org/10.18653/v1/P19-1001") == "P19-1001"


@pytest.mark.parametrize(
    "content",
    [
        'file,title,venue,year\ntea.pdf,"Thé, for two",INLG,2021\n'.encode(),
        "File Name;Title;Venue;YEAR\r\n\r\n tea.pdf ;Thé, for two;INLG;2021,0\r\n;;;\r\n".encode(
            "cp1252"
        ),
        "My papers\n\nfile\ttitle\tvenue\tyear\npapers\\tea.pdf\tThé, for two\tINLG\t2021\n".encode(
            "utf-16"
        ),
        'sep=,\nyear,venue,title,id\n2021.0,INLG,"Thé, for two",tea\n'.encode("utf-8-sig"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert claims(write(tmp_path / "m.csv", content)) == [CLAIM]


def test_a_workbook_is_a_table_too(tmp_path):
    book = Workbook()
    for row in (["file", "title", "venue", "year"], ["tea.pdf", "Thé, for two", "INLG", 2021]):
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    assert claims(tmp_path / "m.xlsx") == [CLAIM]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,year\na.pdf,21\n", "row 2, column year: '21' is not a year"),
        ("file,year\na.pdf,2020\na.pdf,2021\n", "row 3, gives a.pdf other values"),
        ("file,title,year\na.pdf,Tea, milk,2020\n", "row 2, has more cells"),
        ("name,when\na.pdf,2020\n", "no header row"),
        ("file,colour\na.pdf,red\n", "none of the columns"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        claims(write(tmp_path / "m.csv", content))


def test_each_origin_overrides_the_weaker_ones(cli, atlas, tmp_path):
    def known():
        return record(atlas, "W19-8601")[["title", "venue", "year"]].tolist()

    cli("extract", write(tmp_path / "in" / "W19-8601.md", paper()))
    assert known() == ["Summaries of Kettles", "Workshop", 2019]
    write(tmp_path / "in" / "W19.xml", XML)
    assert cli("extract", tmp_path / "in").code == 0
    assert known() == ["On Tea", "INLG", 2019]
    table = write(
        tmp_path / "m.csv", "id,year\nhttps://aclanthology.org/W19-8601/,2018\nP19-9999,2018\n"
    )
    assert "match no paper: 1, such as row 3" in cli("extract", "--metadata", table).err
    assert known() == ["On Tea", "INLG", 2018]


def test_unknown_venue_and_year_stay_unknown_until_corrected(cli, atlas, tmp_path):
    cli("extract", write(tmp_path / "tea-2021.md", paper()))
    assert len(atlas.papers(year="unknown", venue="unknown")) == 1
    assert atlas.adoption().year.isna().all()
    cli("correct", atlas.papers().paper_id[0], "year", "2021")
    assert atlas.adoption().year.tolist() == [2021] * 4


def test_a_table_for_one_folder_leaves_anothers_namesakes_alone(cli, atlas, tmp_path):
    for year in (2023, 2024):
        write(tmp_path / str(year) / "1.md", paper(str(year)))
        cli(
            "extract",
            tmp_path / str(year),
            "--metadata",
            write(tmp_path / "m.csv", f"file,year\n1.md,{year}"),
        )
    assert sorted(atlas.papers().year) == [2023, 2024]
    assert "matches 2 papers" in cli("extract", "--metadata", tmp_path / "m.csv").err
