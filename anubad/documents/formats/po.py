"""gettext catalogs. Empty translations are filled and marked fuzzy; all others stay."""

import gettext
import re
from collections.abc import Iterator

from anubad.documents.formats.directives import read_format_string
from anubad.documents.formats.po_entries import Entry, header_fields, read_entries, with_fields
from anubad.documents.formats.po_merging import merge
from anubad.documents.job import Job
from anubad.documents.markup.tags import Role, Tag
from anubad.documents.markup.template import Slot, Template, serialise
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.catalogs import declared_charset
from anubad_corpora.text.languages import base, names_language

_SLAVIC_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"
_PLURALS = {  # for a template, which leaves the rule open; most languages follow English
    "id ja ko th vi zh": (1, "0"),
    "as bn fa fr gu hi kn pa": (2, "n > 1"),
    "be hr ru uk": (3, f"n%10==1 && n%100!=11 ? 0 : {_SLAVIC_FEW}"),
    "pl": (3, f"n==1 ? 0 : {_SLAVIC_FEW}"),
    "cs sk": (3, "n==1 ? 0 : n>=2 && n<=4 ? 1 : 2"),
    "ro": (3, "n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2"),
    "sl": (4, "n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3"),
    "ar": (6, "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5"),
}
_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_NOT_MESSAGES = ("", "translator-credits", "translator_credits")


def translate(data: bytes, job: Job) -> bytes:
    """The result is UTF-8 with no byte order mark, since gettext's tools refuse one."""
    text = job.decode(data, declared_charset(data))
    text = re.sub(r"\r(?!\n)", "\n", text)  # gettext would read such a file as one line
    if job.earlier:
        text = merge(text, job.earlier, job)
    line_end = "\r\n" if "\r\n" in text else "\n"
    entries = list(read_entries(text, job.name))
    messages = [entry for entry in entries if entry["msgid"] not in _NOT_MESSAGES]
    header = _header(entries, line_end)
    fields = header_fields(header["msgstr"])
    changes = _header_changes(fields, messages, job)
    count, singular = _plural_forms(fields | changes, job)
    work = [(e, key, slot) for e in messages for key, slot in _gaps(e, count, singular, job)]
    Template(slot for _, _, slot in work).translate(job.translate)
    for entry, keyword, slot in work:
        entry.write(keyword, str(slot), line_end)
        entry.mark_fuzzy(line_end)
    if changes:
        header.write("msgstr", with_fields(header["msgstr"], changes), line_end)
    return "".join(map(str, entries)).encode()


def _gaps(entry: Entry, count: int, singular: int | None, job: Job) -> Iterator[tuple[str, Slot]]:
    sources = {"msgstr": entry["msgid"]}
    if plural := entry["msgid_plural"]:
        one, many = entry["msgid"], plural
        if not any(entry[keyword] for keyword in entry.targets):
            for keyword in entry.targets:  # a template has two, whatever the language needs
                del entry.lines[keyword]
        if singular is None and re.findall("[%{]", one) != re.findall("[%{]", many):
            one = many  # "One file" will not do for a form that also serves 21
        forms = range(count)
        sources = {
            f"msgstr[{n}]": one if count > 1 and n == (singular or 0) else many for n in forms
        }
    for keyword, text in sources.items():
        if not entry[keyword] and (plural or keyword in entry.lines):
            slot = read_format_string(text, entry.flags)
            # With its markup taken out, a message would not match its correction.
            known = None if slot.segment == [text] else job.correction(text)
            yield keyword, Slot([Tag(Role.BREAK, known)], serialise) if known else slot


def _header(entries: list[Entry], line_end: str) -> Entry:
    for entry in entries:
        if "msgstr" in entry.lines and not entry["msgid"] and "msgctxt" not in entry.lines:
            return entry
    header = Entry()
    header.write("msgid", "", line_end)
    entries[0].comments.insert(0, line_end)
    entries.insert(0, header)
    return header


def _header_changes(fields: dict[str, str], messages: list[Entry], job: Job) -> dict[str, str]:
    """What the header must say once our translations are in the file."""
    changes = {}
    if not fields.get("Content-Type", "").lower().endswith("charset=utf-8"):
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    filled = [bool(entry[keyword]) for entry in messages for keyword in entry.targets]
    if all(filled):
        return changes
    language, source = fields.get("Language", "").strip(), fields.get("X-Source-Language", "")
    job.check_languages("" if source == "C" else source, language if any(filled) else "")
    if is_new := not names_language(language, job.pair.target):
        changes["Language"] = job.pair.target
    has_plurals = "Plural-Forms" in fields or any("msgid_plural" in e.lines for e in messages)
    if has_plurals and ((is_new and language) or not _RULE.search(fields.get("Plural-Forms", ""))):
        rules = (rule for codes, rule in _PLURALS.items() if base(job.pair.target) in codes.split())
        changes["Plural-Forms"] = "nplurals={}; plural=({});".format(*next(rules, (2, "n != 1")))
    return changes


def _plural_forms(fields: dict[str, str], job: Job) -> tuple[int, int | None]:
    """How many forms there are, and which is for one thing and never for more."""
    rule = _RULE.search(fields.get("Plural-Forms", ""))
    try:
        form = gettext.c2py(rule[2].strip() if rule else "n != 1")
        is_shared = any(form(number) == form(1) for number in range(2, 200))
    except (ValueError, ArithmeticError, SyntaxError) as error:
        raise AnubadError(f"{job.name}: the header's Plural-Forms is not a valid rule") from error
    return int(rule[1]) if rule else 2, None if is_shared else form(1)
