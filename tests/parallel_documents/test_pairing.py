import pytest

from anubad import AnubadError
from anubad.parallel_documents.pairing import pair_files
from anubad_corpora.text.languages import Pair


def paired(root, names, source=".", target="."):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    found = pair_files(root / source, root / target, Pair("en", "as"))
    return [tuple(path.relative_to(root).as_posix() for path in file[1:]) for file in found]


@pytest.mark.parametrize(
    "names",
    [
        ("report.en.md", "report.as.md"),
        ("Report_EN.txt", "report-as.TXT"),
        ("en_report.html", "as_report.md"),
        ("report (English).txt", "report (Assamese).txt"),
        ("reportEN.txt", "reportAS.txt"),
        ("report.en-GB.srt", "report.as_IN.srt"),
        ("report.eng_Latn.txt", "report.asm_Beng.txt.gz"),
        ("report.en", "report.as"),
        ("report.md", "report.as.md"),
        ("en/2020/report.md", "as/2020/report.md"),
        ("en/report_en.md", "as/report_as.md"),
        ("life as we know it.en.txt", "life as we know it.as.txt"),
    ],
    ids=lambda names: names[0],
)
def test_names_as_people_give_them(tmp_path, names):
    others = ["report.fr.md", "notes.en.txt", ".report.as.txt", "logo.png"]
    assert paired(tmp_path, [*names, *others]) == [names]


def test_two_folders_need_no_labels_and_one_may_hold_the_other(tmp_path):
    names = ["1-11.md", "11-1.md", "same as.md"]
    pairs = [(name, f"done/{name}") for name in names]
    assert paired(tmp_path, sum(pairs, ()), ".", "done") == pairs


def test_the_same_format_wins_and_a_tie_is_reported(tmp_path, capsys):
    names = ["a.en.md", "a.en.txt", "a.as.md", "b.en.md", "b.as.txt", "b.as.html"]
    assert paired(tmp_path, names) == [("a.en.md", "a.as.md")]
    assert "b.en.md" in capsys.readouterr().err


def test_no_partners_is_an_error(tmp_path):
    with pytest.raises(AnubadError, match="has a partner"):
        paired(tmp_path, ["a.txt", "b.txt"])
