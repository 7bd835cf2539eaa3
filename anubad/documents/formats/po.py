"""gettext catalogs. Empty translations are filled and marked fuzzy; all others stay."""

import re
from collections.abc import Iterator

from anubad.documents.formats.directive_syntax import syntaxes_of
from anubad.documents.formats.directives import read_format_string
from anubad.documents.formats.po_merging import merge
from anubad.documents.job import DocumentJob, Entry, Translated
from anubad.documents.markup.tags import Role, Tag
from anubad.documents.markup.template import TextUnit, serialise
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.plurals import PluralForms, has_rule, plural_forms, rule_for
from anubad_corpora.formats.po_entries import (
    NOT_MESSAGES,
    PoEntry,
    declared_charset,
    decode_escapes,
    header_fields,
    read_entries,
    stated_languages,
    with_fields,
)
from anubad_corpora.text.languages import names_language

_SIGN = re.compile("[%{$~]")  # with which a directive starts


def translate(data: bytes, job: DocumentJob) -> bytes:
    """Translate a catalog into UTF-8 with no byte order mark, since gettext's tools refuse one."""
    charset = job.options.encoding or declared_charset(data)
    text = decode_escapes(job.decode(data, charset), job.name, charset)
    text = re.sub(r"\r(?!\n)", "\n", text)  # gettext would read such a file as one line
    if job.earlier:
        text = merge(text, job.earlier, job)
    line_end = "\r\n" if "\r\n" in text else "\n"
    entries = list(read_entries(text, job.name))
    messages = [entry for entry in entries if entry["msgid"] not in NOT_MESSAGES]
    header = _header(entries, line_end)
    fields = header_fields(header["msgstr"])
    changes = _header_changes(fields, messages, job)
    forms = plural_forms((fields | changes).get("Plural-Forms", ""))
    if forms is None:
        raise AnubadError(f"{job.name}: the header's Plural-Forms is not a valid rule")
    work = [(e, *found) for e in messages for found in _untranslated(e, forms, line_end, job)]
    results = job.translate_entries([offered for *_, offered in work])
    filled: dict[int, tuple[PoEntry, list[Translated]]] = {}
    for (entry, keyword, slot, offered), result in zip(work, results, strict=True):
        if result:
            slot.segment = result.segment
            filled.setdefault(id(entry), (entry, []))[1].append(result)
        if not entry[keyword] or (result and result.segment is not offered.translation):
            entry.write(keyword, str(slot) if result else "", line_end)
    for entry, forms_filled in filled.values():
        assessments = [one for form in forms_filled for one in form.assessments]
        entry.set_notes(Translated([], assessments).notes(), line_end)
        if all(form.is_confirmed for form in forms_filled):
            _clear_fuzzy(entry, line_end)
        else:
            entry.mark_fuzzy(line_end)
    if changes:
        header.write("msgstr", with_fields(header["msgstr"], changes), line_end)
    return "".join(map(str, entries)).encode()


def _untranslated(
    entry: PoEntry, forms: PluralForms, line_end: str, job: DocumentJob
) -> Iterator[tuple[str, TextUnit, Entry]]:
    """Each translation that the job wants of an entry: its keyword, and the text to translate."""
    sources = {"msgstr": entry["msgid"]}
    if plural := entry["msgid_plural"]:
        one, many = entry["msgid"], plural
        if not any(entry[keyword] for keyword in entry.targets):
            for keyword in entry.targets:  # a template has two, whatever the language needs
                del entry.lines[keyword]
        if forms.is_one_shared and _SIGN.findall(one) != _SIGN.findall(many):
            one = many  # "One file" will not do for a form that also serves 21
        sources = {f"msgstr[{form}]": many for form in range(forms.total)}
        if forms.total > 1 and forms.one < forms.total:
            sources[f"msgstr[{forms.one}]"] = one
    syntaxes = syntaxes_of(entry.flags)
    for keyword, text in sources.items():
        if syntaxes is None or "\ufffd" in text:
            # A draft could crash a program whose directives we cannot read, or garble its bytes.
            if not entry[keyword] and plural:
                entry.write(keyword, "", line_end)
        elif (job.is_review or not entry[keyword]) and (plural or keyword in entry.lines):
            slot = read_format_string(text, syntaxes)
            # With its markup taken out, a message would not match its correction or the memory.
            known = None if slot.segment == [text] else job.correction(text, entry["msgctxt"])
            slot = TextUnit([Tag(Role.BREAK, known)], serialise) if known else slot
            existing = (
                read_format_string(entry[keyword], syntaxes).segment if entry[keyword] else None
            )
            yield keyword, slot, Entry(slot.segment, entry["msgctxt"], existing)


def _clear_fuzzy(entry: PoEntry, line_end: str) -> None:
    """Drop the mark, and the previous source that went with it."""
    if "fuzzy" in entry.flags:
        flags, start = [flag for flag in entry.flag_list if flag != "fuzzy"], entry.comments_start()
        others = [c for c in entry.comments[start:] if not c.lstrip().startswith(("#,", "#|"))]
        entry.comments[start:] = others + [f"#, {', '.join(flags)}{line_end}"] * bool(flags)


def _header(entries: list[PoEntry], line_end: str) -> PoEntry:
    """The catalog's header, which is added if there is none."""
    for entry in entries:
        if entry.is_header:
            return entry
    header = PoEntry()
    header.write("msgid", "", line_end)
    entries[0].comments.insert(0, line_end)
    entries.insert(0, header)
    return header


def _header_changes(
    fields: dict[str, str], messages: list[PoEntry], job: DocumentJob
) -> dict[str, str]:
    """What the header must say once our translations are in the file."""
    changes = {}
    if not fields.get("Content-Type", "").lower().endswith("charset=utf-8"):
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    filled = [bool(entry[keyword]) for entry in messages for keyword in entry.targets]
    if all(filled):
        return changes
    source, language = stated_languages(fields)
    job.check_languages(source, language if any(filled) else "")
    if is_new := not names_language(language, job.pair.target):
        changes["Language"] = job.pair.target
    has_plurals = "Plural-Forms" in fields or any("msgid_plural" in e.lines for e in messages)
    if has_plurals and ((is_new and language) or not has_rule(fields.get("Plural-Forms", ""))):
        changes["Plural-Forms"] = rule_for(job.pair.target)
    return changes
