"""An existing keyed output keeps every character, and gains what it lacks."""

import pytest

from anubad import AnubadError
from anubad.documents import Options, translate_file
from anubad.documents.folders import plan_folder, translate_planned
from tests.documents.fakes import Reverser


@pytest.fixture
def merge(tmp_path):
    def merge(suffix, source, existing, translator=None, **options):
        paths = tmp_path / f"en.{suffix}", tmp_path / f"as.{suffix}"
        for path, text in zip(paths, (source, existing), strict=True):
            path.write_bytes(text.encode())
        translate_file(translator or Reverser(), *paths, options=Options(**options))
        return paths[1].read_bytes().decode()

    return merge


@pytest.mark.parametrize(
    ("suffix", "source", "existing", "expected"),
    [
        (
            "json",
            '{"z": "zoo", "y": "yak", "m": {"a": "ant", "b": "bee", "c": "cat"},"n": {"d": "dog"}}',
            '{\n "m": {\n  "old": "পুৰণি",\n  "a": "পৰুৱা",\n  "c": ""\n },\n "n": {}\n}',
            '{\n "z": "ZOO",\n "y": "YAK",\n "m": {\n  "old": "পুৰণি",\n  "a": "পৰুৱা",\n'
            '  "b": "BEE",\n  "c": "CAT"\n },\n "n": {"d": "DOG"}\n}',
        ),
        (
            "xml",
            '<resources><string name="a">ant</string><string name="b">bee</string>'
            '<string name="c" translatable="false">cat</string></resources>',
            '<resources>\r\n  <!-- Mine -->\r\n  <string name="a">পৰুৱা</string>\r\n</resources>',
            '<resources>\r\n  <!-- Mine -->\r\n  <string name="a">পৰুৱা</string>\r\n'
            '  <string name="b">BEE</string>\r\n</resources>',
        ),
        ("ftl", "a = ant\n# B\nb = bee\n", "a = পৰুৱা\nz = ক", "a = পৰুৱা\n# B\nb = BEE\nz = ক"),
        ("properties", "a=ant\nb=bee\nc=cat", "#\nb=\na=পৰুৱা", "#\nb=BEE\nc=CAT\na=পৰুৱা"),
        (
            "usfm",
            "\\id GEN\n\\c 1\n\\v 1 ant\n\\c 2\n\\v 1 bee\n\\c 3\n\\v 1 cat\n",
            "\\id GEN\n\\c 1\n\\v 1 পৰুৱা\n\\c 2\n\\v 1\n",
            "\\id GEN\n\\c 1\n\\v 1 পৰুৱা\n\\c 2\n\\v 1 BEE\n\\c 3\n\\v 1 CAT\n",
        ),
    ],
    ids=lambda value: value[:4],
)
def test_only_what_is_missing_is_translated(merge, suffix, source, existing, expected):
    translator = Reverser()
    assert merge(suffix, source, existing, translator) == expected
    assert "ant" not in translator.calls[0]
    assert merge(suffix, source, expected) == expected
    assert "ANT" in merge(suffix, source, existing, force=True)


@pytest.mark.parametrize("existing", ["{}", '{"a": "ant"}'])
def test_an_empty_output_or_a_copy_of_the_source_is_translated(merge, existing):
    assert merge("json", '{"a": "ant"}', existing) == '{"a": "ANT"}'


@pytest.mark.parametrize("existing", ['{"a": "ক",', '{"@@locale": "de", "a": "Ameise"}', "[1]"])
def test_an_output_that_cannot_be_merged_is_unchanged(merge, tmp_path, existing):
    with pytest.raises(AnubadError, match="cannot merge"):
        merge("json", '{"a": "ant"}', existing)
    assert (tmp_path / "as.json").read_text() == existing


def test_another_book_is_not_merged_into(merge):
    with pytest.raises(AnubadError, match="cannot merge"):
        merge("usfm", "\\id GEN\n\\c 2\n\\v 1 ant", "\\id EXO\n\\c 1\n\\v 1 পৰুৱা")


def test_a_folder_skips_settings_and_keeps_edits(tmp_path, capsys):
    source, output = tmp_path / "en", tmp_path / "as"
    source.mkdir()
    (source / "pom.xml").write_text("<project/>")

    def translate(messages):
        (source / "app.json").write_text(messages)
        translate_planned(Reverser(), plan_folder([source], output), output, Options())
        return (output / "app.json").read_text()

    assert translate('{"a": "ant"}') == '{"a": "ANT"}'
    assert "Skipped" in capsys.readouterr().err and not (output / "pom.xml").exists()
    assert translate('{"a": "ape"}') == '{"a": "APE"}'
    (output / "app.json").write_text('{ "a": "বান্দৰ" }')
    assert translate('{"a": "ape", "b": "bee"}') == '{ "a": "বান্দৰ", "b": "BEE" }'
