import io
import random

import openpyxl
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.readers import read_pairs
from tests.corpora.samples import EN_AS, EN_DE, PAIRS, delimited, read, workbook, write

GERMAN = [("Open the gate.", "Öffne das Tor."), ("Yes, please", "Ja, bitte"), ("Save", "Sichern")]


@pytest.fixture
def table(tmp_path):
    return lambda rows, delimiter=",": write(tmp_path / "pairs.csv", delimited(rows, delimiter))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", [[], [["My pairs"], [], ["Saved on", "2 May"], ["", ""]]])
@pytest.mark.parametrize("header", [[], [["English", "Assamese"]], [["Line", "What it means"]]])
def test_separators_titles_and_empty_rows_change_nothing(table, delimiter, title, header):
    rows = [*title, *header, PAIRS[0], [], ["", " "], *PAIRS[1:], []]
    assert read(table(rows, delimiter)) == PAIRS


@pytest.mark.parametrize(
    ("target", "source"),
    [
        ("de", "en"),
        (" GERMAN ", "english"),
        ("de-DE", "en_GB"),
        ("deu_Latn", "eng_Latn"),
        ("Deutsch", "English (en)"),
        ("German_Translation", "EnglishSentence"),
        ("text_de", "text_en"),
        ("Target", "Source text"),
        ("Translation", "English"),
        ("German", "Source"),
    ],
)
def test_headings_name_the_columns(table, target, source):
    rows = [["id", target, "English notes", source], *([7, b, "a note", a] for a, b in GERMAN)]
    assert read(table(rows), EN_DE) == GERMAN


def test_a_language_outranks_a_column_of_provenance(table):
    assert read(table([["source", "en", "de"], *(["web", *p] for p in GERMAN)]), EN_DE) == GERMAN


def test_scripts_find_the_columns_among_keys_and_numbers(table):
    rows = [[number, f"menu.item_{number}", b, a] for number, (a, b) in enumerate(PAIRS)]
    assert read(table(rows)) == PAIRS


def test_scripts_correct_a_table_made_the_other_way(table):
    assert read(table([["source", "target"], *((b, a) for a, b in PAIRS)])) == PAIRS


def test_a_first_pair_that_keeps_a_name_is_a_pair(table):
    rows = [("PDF", "PDF"), *PAIRS]
    assert read(table(rows)) == rows


def test_a_first_row_in_one_script_is_a_header_and_the_user_is_told(table, capsys):
    assert read(table([("Internet", "Internet browser"), *PAIRS])) == PAIRS
    assert "after line 1, which is taken for a header" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "pair"),
    [
        ([[a, "some other words" + a, b] for a, b in PAIRS], EN_AS),
        ([["en", "de", "German"], *([a, b, b] for a, b in GERMAN)], EN_DE),
        (GERMAN, EN_DE),
    ],
)
def test_ambiguity_names_the_option_which_then_settles_it(table, rows, pair):
    with pytest.raises(AnubadError, match=r"pairs\.csv: cannot tell .* --columns"):
        read(table(rows), pair, in_order=False)
    expected = PAIRS if pair == EN_AS else GERMAN
    assert read(table(rows), pair, columns=("A", str(len(rows[0])))) == expected


def test_columns_may_be_chosen_by_any_heading(table):
    path = table([["Title"], ["new", "old"], *((b, a) for a, b in GERMAN)])
    assert read(path, EN_DE, columns=("Old", "new")) == GERMAN
    with pytest.raises(AnubadError, match="no column 'older'"):
        read(path, EN_DE, columns=("older", "new"))


def test_a_glossary_of_two_columns_is_read_in_order(table):
    assert read(table(GERMAN), EN_DE) == GERMAN


def test_other_languages_are_named(table):
    with pytest.raises(AnubadError, match="holds de, en, not en-as"):
        read(table([["English", "German"], *GERMAN]))


def test_an_unquoted_comma_is_an_error_and_not_a_wrong_pair(tmp_path):
    path = write(tmp_path / "a.csv", "en,de\nYes,Ja\nNo, thanks,Nein\nTea,Tee\n")
    with pytest.raises(AnubadError, match="line 3: 3 cells"):
        read(path, EN_DE)


def test_an_open_quote_is_an_error_and_hides_no_rows(tmp_path):
    with pytest.raises(AnubadError, match="line 2: a quoted cell"):
        read(write(tmp_path / "a.csv", 'en,de\n"Yes,Ja\nNo,Nein\n'), EN_DE)


@pytest.mark.parametrize("separator", ["\t", " ||| "])
def test_quotes_are_text_where_nothing_is_quoted(tmp_path, separator):
    pairs = [('"Wait, he said', "Warte"), ('and left"', "und ging"), ('"Go"', '"Geh"')]
    path = write(tmp_path / "a.txt", [separator.join(pair) for pair in pairs])
    assert read(path, EN_DE) == pairs


def test_excels_separator_line_and_a_repeated_header_are_not_pairs(tmp_path):
    half = delimited([["en", "de"], *GERMAN], ";")
    assert read(write(tmp_path / "a.csv", f"sep=;\n{half}{half}"), EN_DE) == GERMAN * 2


def test_any_written_table_reads_back(table):
    draw = random.Random(0)

    def cell(letters):
        return letters + "".join(draw.choices(letters + ' ,;|"\n\u2028।', k=8)) + letters

    for _ in range(150):
        pairs = [(cell("ab"), cell("কখ")) for _ in range(draw.randint(1, 6))]
        assert read(table([["en", "as"], *pairs], draw.choice(",;\t"))) == pairs


def test_a_workbook_gives_every_sheet_of_pairs(tmp_path, capsys):
    first = [[], [None, "Title"], [None, "as", "en"], [None, 1947, 1947], [None, "সাঁচক", "Save"]]
    path = write(tmp_path / "a.xlsx", workbook(Notes=[["Read me"]], One=first, Two=PAIRS[:1]))
    found = [(*entry[:3], entry.sheet) for entry in read_pairs(path, EN_AS)]
    assert found == [("1947", "1947", 4, "One"), (*PAIRS[3], 5, "One"), (*PAIRS[0], 1, "Two")]
    assert "sheet Notes" in capsys.readouterr().err


def test_one_far_cell_is_refused_before_it_fills_memory(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(file)
    with pytest.raises(AnubadError, match="spans over"):
        read(write(tmp_path / "a.xlsx", file.getvalue()))


@pytest.mark.parametrize(
    "line",
    [
        '{"id": 1, "translation": {"as": "সাঁচক", "en": "Save"}}',
        '{"src_lang": "en", "tgt_lang": "as", "src": "Save", "tgt": "সাঁচক"}',
        '["সাঁচক", "Save"]',
    ],
)
def test_shapes_of_json_lines(tmp_path, line):
    assert read(write(tmp_path / "a.jsonl", ["", line])) == PAIRS[3:]


@pytest.mark.parametrize("line", ['{"en": "a"', '{"en": "\\ud800"}', "[" * 100_000, "7"], ids=len)
def test_bad_json_is_reported_by_line(tmp_path, line):
    with pytest.raises(AnubadError, match="line 2"):
        read(write(tmp_path / "a.jsonl", ['{"en": "Save", "as": "সাঁচক"}', line]))
