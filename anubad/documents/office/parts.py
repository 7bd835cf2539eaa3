"""Translating the units of a package's parts in one batch."""

from collections.abc import Iterable, Mapping

from anubad.documents.job import DocumentJob
from anubad.documents.office.runs import Unit


def translate_parts(parts: Mapping[str, Iterable[Unit]], job: DocumentJob) -> list[str]:
    """Put the translations into the parts' XML. Returns the paths of those that need saving."""
    units = [(path, unit) for path, found in parts.items() for unit in found]
    translated = job.translate([unit.segment for _, unit in units])
    for (_, unit), segment in zip(units, translated, strict=True):
        unit.write(segment)
    return list(dict.fromkeys(path for path, _ in units))
