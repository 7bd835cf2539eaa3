"""TMX, XLIFF, PO and MO."""

import polib
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.text.languages import Pair
from tests.corpora.samples import EN_AS, EN_DE, PAIRS, catalog, read, tmx, write, xliff_1, xliff_2

SAVE = "<source>Save</source><target {}>সাঁচক</target>"


def memory(segment, prologue=""):
    return prologue + tmx([("TEXT", "সাঁচক")]).partition("\n")[2].replace("TEXT", segment)


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ("<bpt>&lt;b></bpt>Sa<ept>&lt;/b></ept>ve <hi>it</hi>", "Save it"),
        ("one<ph>&lt;br/></ph>two <ph/> three<ph/>.", "one two three."),
        ("a<!-- note -->\n    b <![CDATA[<c>]]>", "a b <c>"),
    ],
)
def test_inline_codes_go_and_words_stay(tmp_path, segment, text):
    assert read(write(tmp_path / "a.tmx", memory(segment))) == [(text, "সাঁচক")]


@pytest.mark.parametrize(("target", "text"), [("pt", "PT"), ("pt_BR", "pt-br"), ("pt_AO", "PT")])
def test_the_closest_region_is_taken(tmp_path, target, text):
    labels = ["pt-PT", "EN-US", "pt-br", "PT", "de"]
    variants = "".join(f'<tuv lang="{label}"><seg>{label}</seg></tuv>' for label in labels)
    path = write(tmp_path / "a.tmx", f"<tmx><body><tu>{variants}</tu></body></tmx>")
    assert read(path, Pair("en", target)) == [("EN-US", text)]


def test_an_external_entity_reads_no_file(tmp_path):
    secret = write(tmp_path / "secret", "hidden")
    doctype = f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    assert read(write(tmp_path / "a.tmx", memory("Save &e;", doctype))) == PAIRS[3:]


def test_entities_that_multiply_are_refused(tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    doctype = f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{laughs}]>'
    with pytest.raises(AnubadError, match="not well-formed"):
        read(write(tmp_path / "a.tmx", memory("Save &e9;", doctype)))


def test_deep_nesting_and_other_xml_are_refused(tmp_path):
    with pytest.raises(AnubadError, match="not well-formed"):
        read(write(tmp_path / "a.tmx", memory("<hi>" * 5000 + "</hi>" * 5000)))
    with pytest.raises(AnubadError, match="is not TMX"):
        read(write(tmp_path / "a.tmx", "<html/>"))


def test_a_declared_encoding_is_followed(tmp_path):
    pairs = [("Open", "Öffnen")]
    for name, text in {"a.tmx": tmx(pairs, "en", "de"), "a.po": str(catalog(pairs, "de"))}.items():
        data = text.replace("UTF-8", "ISO-8859-1").encode("latin-1")
        assert read(write(tmp_path / name, data), EN_DE) == pairs


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "a.po"])
def test_other_languages_are_named(tmp_path, name):
    unit = f"<trans-unit>{SAVE.format('')}</trans-unit>"
    text = {"a.tmx": tmx(PAIRS), "a.xlf": xliff_1(unit), "a.po": str(catalog(PAIRS))}[name]
    with pytest.raises(AnubadError, match=r"holds as.*, en.*, not en-de"):
        read(write(tmp_path / name, text), EN_DE)


@pytest.mark.parametrize(
    ("unit", "target", "is_pair"),
    [
        ("", "", True),
        ("", 'state="final"', True),
        ('approved="no"', 'state="translated"', True),
        ('approved="yes"', 'state="needs-review-translation"', True),
        ("", 'state="needs-review-translation"', False),
        ("", 'state="new"', False),
        ("", 'state-qualifier="mt-suggestion"', False),
        ('approved="no"', "", False),
        ('translate="no"', "", False),
    ],
)
def test_xliff_1_pairs_are_the_reviewed_units(tmp_path, unit, target, is_pair):
    suggestion = "<alt-trans><source>x</source><target>y</target></alt-trans>"
    text = xliff_1(f"<trans-unit {unit}>{SAVE.format(target)}{suggestion}</trans-unit>")
    assert read(write(tmp_path / "a.xlf", text)) == PAIRS[3:] * is_pair


@pytest.mark.parametrize(
    ("state", "is_pair"),
    [
        ('state="translated"', True),
        ('state="reviewed" subState="x:needs-review"', True),
        ('state="translated" subState="x:needs-review"', False),
        ('state="initial"', False),
    ],
)
def test_xliff_2_pairs_are_the_reviewed_segments(tmp_path, state, is_pair):
    untranslated = "<segment><source>Open</source></segment>"
    text = xliff_2(f"{untranslated}<segment {state}>{SAVE.format('')}</segment>")
    assert read(write(tmp_path / "a.xlf", text)) == PAIRS[3:] * is_pair


def test_each_xliff_file_element_is_a_document(tmp_path):
    unit = f"<trans-unit>{SAVE.format('')}</trans-unit>"
    text = f"<xliff><file><body>{unit * 2}</body></file><file><body>{unit}</body></file></xliff>"
    first, second, third = read_pairs(write(tmp_path / "a.xlf", text), EN_AS)
    assert first.document == second.document != third.document


def test_only_finished_messages_are_pairs(tmp_path):
    messages = catalog([("Open", ""), ("translator-credits", "নাম"), ("a\u2028b", "ক\u2028খ")])
    messages.append(polib.POEntry(msgid="Close", msgstr="বন্ধ", flags=["fuzzy"]))
    messages.append(polib.POEntry(msgid="Quit", msgstr="ওলাওক", obsolete=True))
    text = str(messages)
    assert read(write(tmp_path / "a.po", text)) == [("a\u2028b", "ক\u2028খ")]


@pytest.mark.parametrize(
    ("rule", "forms"),
    [("n != 1", "01"), ("0", "00"), ("n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3", "13"), ("n/0", "01")],
)
def test_plurals_follow_the_catalogs_rule(tmp_path, rule, forms):
    messages = catalog([], "de")
    messages.metadata["Plural-Forms"] = f"nplurals=4; plural={rule};"
    plurals = {form: f"form {form}" for form in range(4)}
    messages.append(
        polib.POEntry(msgctxt="c", msgid="file", msgid_plural="files", msgstr_plural=plurals)
    )
    expected = [("file", f"form {forms[0]}"), ("files", f"form {forms[1]}")]
    assert read(write(tmp_path / "a.po", str(messages)), EN_DE) == expected
    assert read(write(tmp_path / "a.mo", messages.to_binary()), EN_DE) == expected


def test_english_messages_are_not_taken_for_another_language(tmp_path):
    path = write(tmp_path / "a.po", str(catalog([("Save", "Sichern")], "de")))
    with pytest.raises(AnubadError, match="not fr-de"):
        read(path, Pair("fr", "de"))


def test_damaged_catalogs_are_refused(tmp_path):
    with pytest.raises(AnubadError, match="cut short"):
        read(write(tmp_path / "a.mo", catalog(PAIRS).to_binary()[:-9]))
    with pytest.raises(AnubadError, match=r"a\.po, line 3"):
        read(write(tmp_path / "a.po", 'msgid "a"\nmsgstr "b"\nnonsense\n'))
    with pytest.raises(AnubadError, match=r"a\.po, line 2"):
        read(write(tmp_path / "a.po", 'msgid "Save"\nmsgstr "সাঁচ'))
