"""Carrying an existing PO file's translations into a newer template, much as msgmerge does.

The template gives the messages, their order and the programmers' comments. The existing file
gives the header, the translations and the translators' comments.
"""

import re

from anubad.documents.job import DocumentJob, ExistingCatalog
from anubad_corpora.core.encoding import decode
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.po_entries import (
    PoEntry,
    declared_charset,
    decode_escapes,
    header_fields,
    read_entries,
    stated_languages,
    with_fields,
)

_Key = tuple[str | None, str]  # msgctxt and msgid, which together identify a message
_HEADER: _Key = (None, "")
_DATE = "POT-Creation-Date"


def merge(template: str, earlier: ExistingCatalog, job: DocumentJob) -> str:
    """The text of the merged catalog, whose empty translations are still to be filled."""
    with earlier.merging():
        charset = declared_charset(earlier.data)
        text = decode_escapes(decode(earlier.data, earlier.name, charset), earlier.name, charset)
        old, old_obsolete = _read(text, earlier.name)
        _check_languages(old, earlier.name, job)
    new, new_obsolete = _read(template, job.name)
    if any(_is_translated(entry) for entry in new if _key(entry) != _HEADER):
        _check_languages(new, job.name, job)

    before = [entry for entry in old + old_obsolete if entry.lines]
    known = {_key(entry): entry for entry in reversed(before)}
    messages = [entry for entry in new if entry.lines and _key(entry) != _HEADER]
    wanted = {_key(entry): entry for entry in messages}
    for entry in messages:
        if match := known.get(_key(entry)):
            _carry(match, entry, job.options.force)
    for entry in before:
        if entry is not known[_key(entry)] and _key(entry) in wanted:  # it was there twice
            _keep_as_comments(entry, wanted[_key(entry)])
    gone = [entry for entry in before if _key(entry) not in wanted and _key(entry) != _HEADER]
    gone += [entry for entry in new_obsolete if _key(entry) not in known]
    gone = [entry for entry in gone if _is_translated(entry) or _translators_comments(entry)]
    closing = dict.fromkeys(line for e in old + new if not e.lines for line in e.comments)
    blocks = [*map(str, _headers(old, new) + messages), *map(_as_obsolete, gone), "".join(closing)]
    return "\n".join(filter(None, blocks)).replace("\n", "\r\n" if "\r\n" in text else "\n")


def _read(text: str, name: str) -> tuple[list[PoEntry], list[PoEntry]]:
    """The entries in force and the obsolete ones, with line feeds and without blank lines."""
    entries, obsolete = list(read_entries(re.sub(r"\r\n?", "\n", text) + "\n", name)), []
    for entry in entries:
        start = entry.comments_start()
        hidden = (re.sub(r"^\s*#~(?=\|)", "#", line) for line in entry.comments[:start])
        shown = "".join(re.sub(r"^\s*#~ ?", "", line) for line in hidden)
        del entry.comments[:start]
        try:
            obsolete += [found for found in read_entries(shown, name) if found.lines]
        except AnubadError as error:
            raise AnubadError(f"{name}: an obsolete entry (#~) is not valid") from error
    for entry in entries + obsolete:
        for lines in (entry.comments, *entry.lines.values()):
            lines[:] = filter(str.strip, lines)
    return entries, obsolete


def _check_languages(entries: list[PoEntry], name: str, job: DocumentJob) -> None:
    header = next((entry for entry in entries if entry.is_header), PoEntry())
    source, target = stated_languages(header_fields(header["msgstr"]))
    job.check_languages(source, target, name)


def _headers(old: list[PoEntry], new: list[PoEntry]) -> list[PoEntry]:
    """The existing header with the template's date, or else whichever there is."""
    headers = [entry for entry in old + new if entry.is_header]
    dates = [header_fields(header["msgstr"]).get(_DATE) for header in headers]
    if dates and dates[-1] and dates[-1] != dates[0]:
        headers[0].write("msgstr", with_fields(headers[0]["msgstr"], {_DATE: dates[-1]}), "\n")
    return headers[:1]


def _carry(old: PoEntry, new: PoEntry, force: bool) -> None:
    """Give `new` the translation, flags and translators' comments of `old`.

    A fuzzy translation stays too, since someone may have edited it and left the mark.
    """
    is_fuzzy = "fuzzy" in old.flags
    is_superseded = is_fuzzy and _is_translated(new) and "fuzzy" not in new.flags
    stays = _is_translated(old) and not is_superseded and not (is_fuzzy and force)
    if not (stays and is_fuzzy):  # our notes were on a draft that is now replaced or reviewed
        old.set_notes([], "\n")
    if stays:
        new.set_notes([], "\n")
    notes = _translators_comments(old)
    notes += [line for line in _translators_comments(new) if line not in notes]
    # Which directives a message has is for the program to say.
    kept = [flag for flag in old.flag_list if not flag.endswith("-format") and flag != "fuzzy"]
    flags = ["fuzzy"] if "fuzzy" in (old if stays else new).flags else []
    flags += [flag for flag in dict.fromkeys(new.flag_list + kept) if flag != "fuzzy"]
    new.comments = [
        *notes,
        *_comments(new, "#.", "#:"),
        *([f"#, {', '.join(flags)}\n"] if flags else []),
        *_comments(old if stays else new, "#|"),
    ]
    if stays:
        _carry_translation(old, new)
    elif is_superseded:
        _keep_as_comments(old, new)


def _carry_translation(old: PoEntry, new: PoEntry) -> None:
    for keyword in new.targets:
        del new.lines[keyword]
    if ("msgid_plural" in old.lines) == ("msgid_plural" in new.lines):
        new.lines |= {keyword: old.lines[keyword] for keyword in old.targets}
    else:
        keyword = "msgstr[0]" if "msgid_plural" in new.lines else "msgstr"
        new.write(keyword, old[old.targets[0]], "\n")
        _keep_as_comments(old, new)
    if old["msgid_plural"] != new["msgid_plural"]:
        new.mark_fuzzy("\n")


def _keep_as_comments(old: PoEntry, new: PoEntry) -> None:
    """Save the translations that `new` has no place for.

    They cannot become an obsolete entry, since gettext refuses one with a live entry's msgid.
    """
    held = {"", *(new[keyword] for keyword in new.targets)}
    lost = (keyword for keyword in old.targets if old[keyword] not in held)
    new.comments[:0] = (f"# {line}" for keyword in lost for line in old.lines[keyword])


def _as_obsolete(entry: PoEntry) -> str:
    previous = ("#~" + line.lstrip()[1:] for line in _comments(entry, "#|"))
    body = (f"#~ {line}" for lines in entry.lines.values() for line in lines)
    return "".join([*_translators_comments(entry), *_comments(entry, "#,"), *previous, *body])


def _key(entry: PoEntry) -> _Key:
    return entry["msgctxt"] if "msgctxt" in entry.lines else None, entry["msgid"]


def _is_translated(entry: PoEntry) -> bool:
    return any(entry[keyword] for keyword in entry.targets)


def _comments(entry: PoEntry, *marks: str) -> list[str]:
    return [line for line in entry.comments if line.lstrip().startswith(marks)]


def _translators_comments(entry: PoEntry) -> list[str]:
    return [line for line in entry.comments if line.lstrip()[1] not in ".:,|"]
