"""Listing a file's rows, writing them back, and the notes that marks leave."""

import polib
import pytest

from anubad import AnubadError
from anubad.documents.errors import Column, ColumnChoiceError, EncodingError
from anubad.documents.rows import Row, list_rows, write_rows
from tests.documents.fakes import Reverser

PAIR = Reverser.pair
PO = 'msgctxt "menu"\nmsgid "a b"\nmsgstr ""\n\n#, fuzzy\nmsgid "c"\nmsgstr "old"\n\n'
PO += 'msgid "zzz"\nmsgstr ""\n'
XLIFF_1 = "<xliff version='1.2'><file><body><trans-unit>%s</trans-unit></body></file></xliff>"
XLIFF_2 = "<xliff version='2.0'><file><unit><segment>%s</segment></unit></file></xliff>"


def test_a_catalogs_rows_and_their_states():
    assert list_rows(PO.encode(), "a.po", PAIR).rows == [
        Row(0, "a b", "menu"),
        Row(1, "c", "", "old"),
        Row(2, "zzz"),
    ]
    written = write_rows(PO.encode(), "a.po", PAIR, {0: "x", 1: "new"}, confirmed=[1])
    entries = [(e.msgstr, e.fuzzy) for e in polib.pofile(written.data.decode())]
    assert entries == [("x", True), ("new", False), ("", False)]


def test_codes_in_an_existing_translation_keep_their_numbers():
    unit = (
        '<source>a <x id="1"/> <x id="2"/> b</source><target>c <x id="2"/> <x id="1"/> d</target>'
    )
    data = (XLIFF_1 % unit).encode()
    assert list_rows(data, "a.xlf", PAIR).rows == [Row(0, "a {0} {1} b", "", "c {1} {0} d")]
    written = write_rows(data, "a.xlf", PAIR, {0: "e {1} {0}"}, confirmed=[0]).data
    assert b'<target state="translated">e <x id="2"/> <x id="1"/></target>' in written


def test_a_tables_translation_can_be_replaced():
    data = b"en,as\na,x\nb,\n"
    assert [row.translation for row in list_rows(data, "a.csv", PAIR).rows] == ["x", None]
    assert write_rows(data, "a.csv", PAIR, {0: "y"}).data == b"en,as\na,y\nb,\n"


def test_tags_follow_their_words_into_an_edit():
    data = b"we eat <b>rice</b> now"
    written = write_rows(data, "a.html", PAIR, {0: "WE <do> EAT RICES"}, translator=Reverser())
    assert written == (b"WE &lt;do&gt; EAT <b>RICES</b>", [])


def test_an_edit_that_lacks_a_placeholder_loses_nothing():
    written = write_rows(b"run `ls` or `cd`", "a.md", PAIR, {0: "x {1} y"})
    assert written.data == b"x `cd` y`ls`" and len(written.warnings) == 1


def test_errors_are_data():
    with pytest.raises(EncodingError):
        list_rows(b"caf\xe9", "a.txt", PAIR)
    with pytest.raises(ColumnChoiceError) as caught:
        list_rows(b"red rice,good to eat\nblack tea,good to drink\n", "a.csv", PAIR)
    assert caught.value.columns[1] == Column(2, "", "good to eat")
    with pytest.raises(AnubadError, match="no row 1"):
        write_rows(b"a", "a.txt", PAIR, {1: "b"})


def test_marks_become_notes(run):
    comments = [entry.tcomment for entry in polib.pofile(run("po", PO))]
    assert comments == ["", "", "anubad: confidence 0.25\nanubad: <zzz> is unknown"]
    note = '="anubad">confidence 0.25; &lt;zzz&gt; is unknown</note>'
    assert f"</target><note from{note}" in run("xlf", XLIFF_1 % "<source>zzz</source>")
    assert f"<note category{note}</notes><segment" in run("xlf", XLIFF_2 % "<source>zzz</source>")


def test_an_xliff_2_target_that_copies_its_source_is_translated(run):
    assert "<target>B A<" in run("xlf", XLIFF_2 % "<source>a b</source><target>a b</target>")


def test_confirming_a_translation_moves_none_of_its_tags():
    target = 'c <g id="1">d e</g></target>'
    unit = f'<source><g id="1">a</g> b</source><target state="needs-review-translation">{target}'
    written = write_rows((XLIFF_1 % unit).encode(), "a.xlf", PAIR, {0: "c d e"}, confirmed=[0])
    assert f'<target state="translated">{target}'.encode() in written.data
