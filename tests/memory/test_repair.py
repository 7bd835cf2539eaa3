import pytest

from anubad.memory.repair import Repairer
from anubad.memory.typography import typography_edits
from anubad.offsets import Rewrite
from anubad_corpora.text.processor import TextProcessor


@pytest.mark.parametrize(
    ("language", "source", "target", "text", "wanted"),
    [
        ("as", "Call 108.", "১০৮ ত ফোন কৰক।", "Call 102.", "১০২ ত ফোন কৰক।"),
        ("as", "Call now", "ফোন কৰক", "Call now.", "ফোন কৰক।"),
        ("de", "3 of 5 done", "von 5 sind 3 fertig", "5 of 9 done", "von 9 sind 5 fertig"),
        ("de", "Take 2.5 ml", "2,5 ml nehmen", "Take 1,200.5 ml", "1.200,5 ml nehmen"),
        ("de", "Open %s", "%s öffnen", "Open {name}", "{name} öffnen"),
        ("de", "Copy %s to %s", "%s nach %s", "Copy %s to %d", "%s nach %d"),
        ("de", "• Open it", "– Öffne es", "2) Open it", "2) Öffne es"),
        ("de", "Open it", "Öffne es", "open it", "öffne es"),
        ("de", "Open file", "Datei öffnen", "open file", "Datei öffnen"),
        ("de", "Open file %s", "Datei %s öffnen", "OPEN FILE %s", "DATEI %s ÖFFNEN"),
        ("de", "Open file", "Datei öffnen", "Open File:", "Datei öffnen:"),
        ("de", "_Open…", "Ö_ffnen …", "Open", "Öffnen"),
        ("de", "_Open", "Ö_ffnen", "O_pen...", "Ö_ffnen..."),
        ("de", "Open “%s”…", "»%s« öffnen …", "Open '%s'...", "»%s« öffnen …"),
        ("de", "Name", "Name", "&Name", "&Name"),
        ("fr", "Your name", "Votre nom", "Your name:", "Votre nom :"),
        # What to change is unclear.
        ("de", "Take 2 tablets", "Zwei Tabletten", "Take 3 tablets", None),
        ("de", "2 pills 2 times", "2 mal 2 Pillen", "1 pills 2 times", None),
        ("de", "Move {a} to {b}", "Nach {b}: {a}", "Move %s to %d", None),
        ("as", "the 4th day", "৪ৰ্থ দিন", "the 5th day", None),
        ("de", "Tell us", "Sag es uns", "Tell US", None),
        ("de", "Use option -v here", "Option -v nutzen", "Use option -V here", None),
        ("de", "Take 5 mg", "5 mg nehmen", "Take 5 ml", None),
        ("es", "Open it", "Abrirlo", "Open it?", None),
        ("de", "5", "Mai", "6", None),
    ],
)
def test_repair(language, source, target, text, wanted):
    repairer = Repairer(TextProcessor("en"), TextProcessor(language, lower_case=["öffne"]))
    assert repairer.repair(text, source, target) == wanted


def test_shared_words_take_the_match_s_typography():
    text, model = "Prenez l'eau: 5 ml d'abord", "Buvez l’eau\u00a0: 7 ml"
    assert Rewrite(text, typography_edits(text, model)).text == "Prenez l’eau\u00a0: 5 ml d'abord"
