"""The same few pairs, written in every format. The Assamese is model-written."""

import csv
import io
import json
from xml.sax.saxutils import escape

import polib

from anubad_corpora.core.files import read_lines
from anubad_corpora.formats.readers import ReadOptions, read_pairs
from anubad_corpora.sets.corpus import STARTER, find_sets, numbered_entries
from anubad_corpora.text.languages import Pair

EN_AS, EN_DE = Pair("en", "as"), Pair("en", "de")
PAIRS = [
    ("Open the gate.", "গেটখন খোলক।"),
    ('"Come in," she said; he came.', '"সোমাই আহা," তাই ক’লে; সি আহিল।'),
    ("Tea & rice < 40", "চাহ আৰু ভাত < ৪০"),
    ("Save", "সাঁচক"),
]


def starter(side):
    return read_lines(STARTER / "en-as" / f"train.{side}")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "".join(f"{line}\n" for line in content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(paths, pair=EN_AS, **options):
    return [
        (entry.source, entry.target) for entry in read_pairs(paths, pair, ReadOptions(**options))
    ]


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    import openpyxl

    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def tmx(pairs, source="en-US", target="as"):
    units = "".join(
        f'<tu><tuv xml:lang="{target}"><seg>{escape(b)}</seg></tuv>'
        f'<tuv xml:lang="{source}"><seg>{escape(a)}</seg></tuv></tu>\n'
        for a, b in pairs
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<tmx><header/><body>\n{units}</body></tmx>'


def xliff_1(units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">\n'
        f'<file source-language="en" target-language="as-IN"><body>\n{units}</body></file></xliff>'
    )


def xliff_2(segments):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="as">\n'
        f'<file id="f"><group><unit id="u">\n{segments}</unit></group></file></xliff>'
    )


def catalog(pairs, language="as"):
    messages = polib.POFile()
    messages.metadata = {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    messages.extend(polib.POEntry(msgid=a, msgstr=b) for a, b in pairs)
    return messages


def _wrapped(tag, pairs):
    return "".join(
        f"<{tag}><source>{escape(a)}</source><target>{escape(b)}</target></{tag}>\n"
        for a, b in pairs
    )


TEXT_FORMATS = {
    "csv": lambda pairs: delimited([("en", "as"), *pairs]),
    "tsv": lambda pairs: "".join(f"{a}\t{b}\n" for a, b in pairs),
    "jsonl": lambda pairs: "".join(json.dumps({"en": a, "as": b}) + "\n" for a, b in pairs),
    "tmx": tmx,
    "xlf": lambda pairs: xliff_1(_wrapped("trans-unit", pairs)),
    "xliff": lambda pairs: xliff_2(_wrapped("segment", pairs)),
    "po": lambda pairs: str(catalog(pairs)),
}
FORMATS = TEXT_FORMATS | {
    "mo": lambda pairs: catalog(pairs).to_binary(),
    "xlsx": lambda pairs: workbook(pairs=[("English", "Assamese"), *pairs]),
}


def training_pairs(corpus):
    entries = numbered_entries(find_sets(corpus, EN_AS)["train"])
    return [(entry.source, entry.target) for _, entry, _ in entries]
