import random

import polib

from anubad_corpora.formats.po_entries import read_entries


def test_entries_agree_with_polib_and_join_into_the_file():
    draw = random.Random(0)

    def text():
        return "x" + "".join(draw.choices('aৰ #"\\\n\t', k=draw.randrange(120)))

    catalog = polib.POFile()
    for _ in range(200):
        flags = draw.sample(["fuzzy", "c-format"], draw.randrange(3))
        obsolete = draw.random() < 0.1
        catalog.append(polib.POEntry(msgid=text(), msgstr=text(), flags=flags, obsolete=obsolete))
    entries = list(read_entries(str(catalog), "a.po"))
    assert "".join(map(str, entries)) == str(catalog)
    found = [(e["msgid"], e["msgstr"], e.flag_list) for e in entries if e["msgid"]]
    assert found == [(e.msgid, e.msgstr, e.flags) for e in catalog if not e.obsolete]
