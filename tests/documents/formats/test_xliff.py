import pytest
from lxml import etree

from anubad import AnubadError
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.text.languages import Pair
from tests.documents.fakes import Saying

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
FIRST = DECLARATION + (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><!-- note -->'
    '<file source-language="en-US" target-language="as"><body>%s</body></file></xliff>\n'
)
SECOND = DECLARATION + (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="as">'
    '<file id="f"><unit id="1">%s</unit></file></xliff>\n'
)
OURS = '<target state="needs-review-translation" state-qualifier="mt-suggestion">%s</target>'
DONE = "<trans-unit><source>a</source><target>ক</target></trans-unit>"
EMPTY = "<trans-unit><source>a</source></trans-unit>"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ('a <g id="1">b c</g> <x id="2"/> d', 'D <x id="2"/> <g id="1">C B</g> A'),
        (
            'a <bpt id="1">&lt;b&gt;</bpt>b<ept id="1">&lt;/b&gt;</ept>',
            '<bpt id="1">&lt;b&gt;</bpt>B<ept id="1">&lt;/b&gt;</ept> A',
        ),
        ('a <mrk mtype="protected">b</mrk>', '<mrk mtype="protected">b</mrk> A'),
        ('<x id="1"/>a b <x ctype="lb"/> c d', '<x id="1"/>B A <x ctype="lb"/> D C'),
        ('a <x id="START_B"/>b<x id="CLOSE_B"/>', '<x id="START_B"/>B<x id="CLOSE_B"/> A'),
        ("a &lt;a href='u'&gt;b&lt;/a&gt;", "&lt;a href='u'&gt;B&lt;/a&gt; A"),
        ("a\n   b", "B A"),
    ],
)
def test_codes_move_with_their_words(run, source, target):
    unit = f'<trans-unit id="1"><source>{source}</source>%s<note>n</note></trans-unit>'
    assert run("xlf", FIRST % (unit % "")) == FIRST % (unit % (OURS % target))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ('a <pc id="1">b</pc> <ph id="2"/>', '<ph id="2"/> <pc id="1">B</pc> A'),
        ('a <sc id="1"/>b<ec startRef="1"/>', '<sc id="1"/>B<ec startRef="1"/> A'),
        ('a <sm id="1" translate="no"/>b c<em startRef="1"/>',) * 2,
        ('<ph canReorder="firstNo"/> a <ph canReorder="no"/>',) * 2,
    ],
)
def test_version_two(run, source, target):
    target = target.replace("a <", "A <")
    rest = "<ignorable><source> </source></ignorable>"
    marked = '<segment state="initial" subState="anubad:needs-review">'
    assert run("xlf", SECOND % f"<segment><source>{source}</source></segment>{rest}") == (
        SECOND % f"{marked}<source>{source}</source><target>{target}</target></segment>{rest}"
    )


def test_translations_and_exempt_units_stay(run):
    text = FIRST % f'{DONE}<group translate="no">{EMPTY}</group>'
    assert run("xlf", text) == text


def test_ours_await_review(run, tmp_path):
    copied = (
        '<trans-unit approved="yes"><source>b</source><target state="new">b</target></trans-unit>'
    )
    result = run("xlf", FIRST % (DONE + copied))
    assert f'<trans-unit approved="no"><source>b</source>{OURS % "B"}' in result
    assert [pair.source for pair in read_pairs(tmp_path / "out.xlf", Pair("en", "as"))] == ["a"]


def test_segmented_sources_keep_their_markers(run):
    marks = '<mrk mtype="seg" mid="1">%s</mrk> <mrk mtype="seg" mid="2">%s</mrk>'
    unit = f"<source>a b c</source><seg-source>{marks % ('a b', 'c')}</seg-source>"
    result = run("xlf", FIRST % f"<trans-unit>{unit}</trans-unit>")
    assert unit + OURS % (marks % ("B A", "C")) in result


def test_translations_stay_text(run):
    root = etree.fromstring(run("xlf", (FIRST % EMPTY).encode(), Saying("<x/>\x01&")))
    assert [(len(target), target.text) for target in root.iter("{*}target")] == [(0, "<x/> &")]


def test_an_external_entity_is_not_read(run, tmp_path):
    (tmp_path / "private").write_text("hidden")
    doctype = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><xliff'
    text = (FIRST % EMPTY.replace(">a<", ">a &e;<")).replace("<xliff", doctype)
    assert OURS % "&e; A" in run("xlf", text)


def test_languages(run):
    french = FIRST.replace('"as"', '"fr"')
    assert run("xlf", french % EMPTY) == run("xlf", FIRST % EMPTY)
    with pytest.raises(AnubadError, match="into 'fr'"):
        run("xlf", french % (DONE + EMPTY))
    with pytest.raises(AnubadError, match="from 'de'"):
        run("xlf", FIRST.replace("en-US", "de") % EMPTY)
