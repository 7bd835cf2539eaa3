import pytest

from anubad import Translator
from anubad.translation.placeholders import scan
from anubad_corpora.text.accelerators import find_accelerator, mark_accelerator

CODE = r"""
    /etc/hosts ~/.ssh/config ../lib/ D:\Data\Reports \\server\share %APPDATA%\app $HOME/.cache
    src/main.c refs/heads/main %s/lib notes.txt Scan_2.PDF .profile *.tar.gz news.example/live
    --dry-run --sort=size,name --color[=WHEN] --[no-]edit --file=<name> -d -L -O2 -name -a/--all
    #water @teacher Ctrl+S Alt+Left Ctrl-Alt-Del ^C [X17X] :field %title %<PRIu64> %,d %L1 %1%
    %s:%d %ds {0}ms .../a/b $%s %sMB/s .PHONY /home/<user>/bin
    user_id LC_ALL __init__ getValue GtkTreeView open() ls(1) std::vector LANG=C `ls` :func:`open`
""".split()  # noqa: SIM905
CODE += [r"C:\Program Files (x86)\App", "Ctrl + C", "``max size``", "{price, number, currency}"]


def found(text):
    return [text[start:stop] for start, stop, _ in scan(text)]


@pytest.mark.parametrize("item", CODE)
def test_code_is_one_span(item):
    assert found(f"Use {item} or “{item}”, not {item}.") == [item] * 3


@pytest.mark.parametrize(
    "text",
    [
        "he and/or she, at 60 km/h, at 10:30, e.g. 50% of it, i.e. half",
        "Wait - no -- well--maybe a well-known X-ray, a Command-line tool",
        "It costs $25/month or $30m",
        "-Yes. -I know. -A dog?",
        "Note:this is file(s) in section 3(a), No.5, Rs. 500/- for a Ph.D. or B.Sc.",
        "my iPhone, YouTube, McDonald, _very_ good, C# and #1",
        "Y a-t-il un risque : p.ex. celui-ci ? Abfahrtszeiten und -orte, z.B. heute",
    ],
)
def test_prose_is_not_code(text):
    assert found(text) == []


def test_code_is_bound_as_its_placeholder_is():
    assert [span.kind for span in scan("--in=%s, {0}/lib, --out")] == ["ordered", "code", "code"]


def test_code_comes_back_as_typed(either_model):
    outputs = Translator(either_model, 1).translate([f"We eat {item} today." for item in CODE])
    assert list(map(found, outputs)) == [[item] for item in CODE]


@pytest.mark.parametrize("label", ["It takes ~five minutes", "We have ~enough rice."])
def test_a_tilde_in_prose_is_no_accelerator(label):
    assert find_accelerator(label) is None


def test_a_latin_label_without_the_letter_marks_another():
    assert mark_accelerator("Über uns", "_A") == (5, "_")
    assert mark_accelerator("Создать PC", "_N") == (10, " (_N)")


def test_a_prompt_keeps_its_keys_and_a_function_its_underscore():
    assert found("Go on? [y/N] or (Y/n/q)") == ["y/N", "Y/n/q"]
    assert find_accelerator("in_to(x) failed", "into".__eq__) is None
