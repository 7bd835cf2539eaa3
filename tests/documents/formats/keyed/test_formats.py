"""Each keyed format: what is translated, what stays, and what a translation cannot break."""

import json
import random
import re

import javaproperties
import pytest
from fluent.syntax import FluentParser, ast
from lxml import etree

from anubad import AnubadError
from anubad_corpora.text.languages import Pair
from tests.documents.fakes import Reverser, Saying
from tests.documents.test_damaged import damage, survives


class Shouter(Reverser):
    """Writes capitals in the same order, and keeps placeholders as the real translator does."""

    def __init__(self, target="as", learned=()):
        super().__init__(learned)
        self.pair = Pair("en", target)

    def _trace(self, line):
        trace = super()._trace(line)
        pattern = r"(\{[^{}]*\}|%[\d$]*[sd]|\$\w+\$)|[a-z]"
        trace.text = re.sub(pattern, lambda match: match[1] or match[0].upper(), line)
        trace.links = [(word.span(), word.span()) for word in re.finditer(r"\S+", line)]
        return trace


I18NEXT = """{
\t"menu": {"open": "Open {{name}}", "see": "See $t(menu.open, {\\"name\\": \\"it\\"}) now"},
\t"steps": ["First \\"step\\"", "Next\\nline"], "limit": 1.50,
\t"file_zero": "No files",
\t"file_one": "One file",
\t"file_other": "{{count}} files",
\t"reason_other": "Other", "url": "https:\\/\\/example.org"
}
"""
ANDROID = """<?xml version='1.0' encoding='utf-8'?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <!-- <string name="old">old</string> -->
  <string name='app' translatable="false">Rice app</string>
  <string name="hi">Don\\'t <b>eat</b> <xliff:g id="a" example="b">%1$s pie</xliff:g></string>
  <string name="quoted">"Two  spaces &amp; more"</string>
  <string name="html"><![CDATA[Eat <i>rice</i>]]></string>
  <string name="link">@string/hi</string>
  <string-array name="days"><item>Good day</item><item>@string/hi</item></string-array>
  <plurals name="files">
    <item quantity="one">%d file</item>
    <item quantity="other">%d files</item>
  </plurals>
  <color name="red">red</color>
</resources>
"""
FLUENT = """# A comment
-brand = Rice shop
    .gender = neuter
open = Open { -brand } now
    .title = Opens the
        shop
    .accesskey = Op
files = You have { $n ->
        [one] a file
       *[other] { $n } files
    } here.
"""
PROPERTIES = "# note\r\na\\ b : Eat \\\r\n   rice\r\nc=It''s {0} o''clock\r\nd true\r\ne=\r\n"
USFM = r"""\id GEN - A book
\h Genesis
\c 1
\s1 The start
\r (John 1:1)
\p
\v 1 We \w eat|lemma="eat"\w* \nd good\nd* rice.\f + \fr 1:1 \ft Or \fq bread\f*
\v 2 Birds sing.\x - \xo 1:2 \xt Job 3:1\x*
\q1 \qt-s |who="Ann"\*Fish swim.\qt-e\* \fig A fish|src="fish.png" size="col"\fig*
"""
SAMPLES = {"json": I18NEXT, "xml": ANDROID, "ftl": FLUENT, "properties": PROPERTIES, "usfm": USFM}


def shouted(text, *phrases):
    for phrase in phrases:
        assert phrase in text
        text = text.replace(phrase, phrase.upper())
    return text


def test_i18next_keeps_its_layout_and_code(run):
    expected = shouted(I18NEXT, "Open ", "See ", " now", "First", '"step\\', "Next", "line")
    # Assamese uses `one` for 0 too, so "One file" will not do.
    expected = shouted(expected.replace("One file", "{{count}} files"), "No files", " files")
    assert run("json", I18NEXT, Shouter()) == shouted(expected, "Other")


@pytest.mark.parametrize(
    ("language", "forms"),
    [("ja", "zero other"), ("de", "zero one other"), ("ru", "zero one few many other")],
)
def test_i18next_has_the_targets_plural_keys(run, language, forms):
    keys = json.loads(run("json", I18NEXT, Shouter(language)))
    assert [key[5:] for key in keys if key.startswith("file_")] == forms.split()
    assert [key for key in keys if key.startswith("reason")] == ["reason_other"]


def test_arb_keeps_its_metadata_and_states_the_target(run):
    source = '{"@@locale": "en", "hi": "Hi {name}", "@hi": {"description": "A greeting"}}'
    assert run("arb", source, Shouter()) == source.replace('"en"', '"as"').replace("Hi", "HI")
    with pytest.raises(AnubadError, match="from 'de'"):
        run("arb", source.replace('"en"', '"de"'))


def test_a_web_extension_has_only_its_messages_translated(run):
    source = """{ // as browsers allow
      "hi": {"message": "Pay $user$ $$5", "description": "A bill",
             "placeholders": {"user": {"content": "$1", "example": "Ann Lee"}}}}"""
    assert run("json", source, Shouter()) == shouted(source, "Pay")


def test_a_few_values_for_the_program_stay(run):
    source = '{"a": "On/Off", "b": "Rice", "c": "Fish", "d": "rtl", "e": 3, "f": null}'
    assert run("json", source, Shouter()) == shouted(source, "On/Off", "Rice", "Fish")


def test_android(run):
    expected = shouted(ANDROID, "Don\\'t", ">eat<", "Eat ", ">rice<", "Good day")
    expected = expected.replace('"Two  spaces &amp; more"', r"TWO SPACES &amp; MORE")
    expected = shouted(expected, " files<", " file<")
    assert run("xml", ANDROID, Shouter()) == expected


def test_android_has_the_targets_quantities(run):
    root = etree.fromstring(run("xml", ANDROID, Shouter("ru")).encode())
    items = {item.get("quantity"): item.text for item in root.find("plurals")}
    assert items == {"one": "%d FILE", **dict.fromkeys(["few", "many", "other"], "%d FILES")}


def test_androids_directives_keep_their_values(run):
    source = '<resources><string name="a">%s has %d</string></resources>'
    assert ">%2$d 5%% %1$s<" in run("xml", source, Saying("5%"))


def test_fluent(run):
    assert run("ftl", FLUENT, Shouter()) == (
        "# A comment\n-brand = RICE SHOP\n    .gender = neuter\nopen = OPEN { -brand } NOW\n"
        "    .title = OPENS THE SHOP\n    .accesskey = Op\nfiles = { $n ->\n"
        "        [1] YOU HAVE A FILE HERE.\n        [one] YOU HAVE { $n } FILES HERE.\n"
        "       *[other] YOU HAVE { $n } FILES HERE.\n    }\n"
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fluents_line_breaks_stay(run, line_end):
    source = "a =\n  One line.\n\n  Two lines.\nb = Go on.\n    Stop.".replace("\n", line_end)
    assert run("ftl", source, Shouter()) == shouted(
        source, "One line", "Two lines", "Go on", "Stop"
    )


def test_properties(run):
    assert run("properties", PROPERTIES, Shouter()) == (
        "# note\r\na\\ b : EAT RICE\r\nc=IT''S {0} O''CLOCK\r\nd true\r\ne=\r\n"
    )
    assert run("properties", "a=Rice", Saying("ভ")) == r"a=\u09ad"
    assert run("properties", "a=Café", Saying("ভ")) == "a=ভ"


def test_usfm(run):
    words = "Genesis", "The start", "We", " eat|", "good", "rice", "Or", "bread", "Birds sing"
    assert run("usfm", USFM, Shouter()) == shouted(USFM, *words, "Fish swim", "A fish")


def test_usfms_attributes_follow_their_words(run):
    assert r'\nd GOOD\nd* \w EAT|lemma="eat"\w* WE.\f + ' in run("usfm", USFM)


@pytest.mark.parametrize("word", ['"', "'", "\\", "<b>&", "@a", "]]>", "{", "*[a]", ".a", "=", "|"])
def test_a_translation_stays_text(run, word):
    assert json.loads(run("json", '{"a": "Rice"}', Saying(word))) == {"a": word}
    assert javaproperties.loads(run("properties", "a Rice", Saying(word))) == {"a": word}
    for value in ("Rice", "<![CDATA[Rice]]>"):
        xml = run("xml", f'<resources><string name="a">{value}</string></resources>', Saying(word))
        text = etree.fromstring(xml)[0].text
        assert not re.match(r"""[@"']|\\$""", text)
        assert re.sub(r"\\(.)", r"\1", text.replace(r"\u003e", ">")) == word
    (message,) = FluentParser().parse(run("ftl", "a =\n  Rice", Saying(word))).body
    parts = [p.expression if isinstance(p, ast.Placeable) else p for p in message.value.elements]
    assert "".join(part.value for part in parts) == word
    assert re.findall(r"[\\|]", run("usfm", r"\v 1 Rice", Saying(word))) == ["\\"]


def test_a_correction_of_a_whole_message_is_used(run):
    translator = Shouter(learned={"Eat <b>{{food}}</b>": "<b>{{food}}</b> খাওক"})
    assert run("json", '{"a": "Eat <b>{{food}}</b>"}', translator) == (
        '{"a": "<b>{{food}}</b> খাওক"}'
    )


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("json", '{"name": "My app", "version": "1.0.0", "author": "A B"}', "not a message file"),
        ("json", '{"people": [{"name": "Ann Lee", "age": 3}]}', "data or settings; put"),
        ("json", '["Rice"]', "not an object"),
        ("json", '{\n"a": "b",\n}', "line 3: not valid JSON"),
        ("json", '{"a":' * 100 + "1" + "}" * 100, "nested over"),
        ("xml", "<project><name>Rice</name></project>", "starts <project>; of XML, we"),
        ("xml", "<resources><color name='a'>red</color></resources>", "no <string>"),
        ("properties", "log.level=org.a.B\nfast=true\n", "holds settings"),
        ("properties", "a=b\nc=\\u12", r"line 2: \\u12 is not"),
        ("ftl", "a = b\n<#if a>\n", "line 2: not valid Fluent"),
        ("usfm", "Rice", "not USFM"),
        ("usfm", "\\v 1 a\\f + b\n\\v 2 c\\f + d\\f*", r"line 1: \\f is not closed"),
    ],
)
def test_other_files_are_refused(run, suffix, content, message):
    with pytest.raises(AnubadError, match=message):
        run(suffix, content)


@pytest.mark.parametrize("suffix", SAMPLES)
def test_damaged_files(run, tmp_path, suffix):
    rng, sample = random.Random(5), SAMPLES[suffix].encode()
    outcomes = {survives(run, tmp_path, suffix, damage(sample, rng)) for _ in range(200)}
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "markup",
    [
        '\\zaln-s |x-word="old form"\n\\w eat|x="y"\\w*\\zaln-e\\*',
        r'\fig eat|alt="a \"big\" fish"\fig*',
        r"\fig a fish|fish.png|col|top|by me|eat|1:1\fig*",
        r'\f + \ft \fig eat|src="fish.png"\fig*\f*',
        r"\va 2b\va* eat \tl talitha koum\tl*",
    ],
)
def test_usfms_attributes_are_not_text(run, markup):
    assert run("usfm", rf"\v 1 {markup}", Shouter()) == shouted(rf"\v 1 {markup}", "eat")
