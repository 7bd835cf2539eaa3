"""Online adaptation of an engine to the user's corrections.

Tokenising and aligning thousands of them would slow every start, so each result is cached.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache

from anubad.model.manifest import Model
from anubad.offsets import Edit, Rewrite
from anubad.translation.alignment_cache import digest_of
from anubad.translation.corrections import Correction, Corrections
from anubad.translation.masking import Taught, mask
from anubad.translation.placeholders import scan
from anubad.translation.prose.items import LITERAL
from anubad.translation.source import Preprocessor
from anubad_corpora.core.engine import Adaptable, AlignedPair, Engine
from anubad_corpora.text.accelerators import strip_translation


def taught_by(corrections: Collection[Correction]) -> Taught:
    """A test for a label, such as an acronym, that a correction does not keep as typed."""

    @cache
    def is_translated(label: str) -> bool:
        whole = re.compile(rf"(?<!\w){re.escape(label)}(?!\w)")
        return any(label in s and label not in t and whole.search(s) for s, t in corrections)

    # One letter is in too many sentences to say anything about a label.
    return lambda typed, item: item.kind == LITERAL and len(typed) > 1 and is_translated(typed)


class Adapter:
    """Adapts one trained engine, aligning only the corrections that it has not seen before."""

    def __init__(
        self,
        engine: Adaptable,
        model: Model,
        preprocessor: Preprocessor,
        file: Corrections,
    ) -> None:
        self._engine, self._file, self._preprocessor = engine, file, preprocessor
        self._stages = " ".join(stage.folder.name for stage in model.stages.values())
        self._aligned: dict[str, AlignedPair] = {}  # by the digest of a correction

    def adapt(self, corrections: Sequence[Correction]) -> Engine:
        """The engine, knowing these corrections and no others."""
        wanted = {digest_of(correction): correction for correction in corrections}
        cached, aligned = self._file.cache.read(self._stages), self._aligned
        self._aligned = {
            digest: aligned.get(digest) or AlignedPair(*cached[digest])
            for digest in wanted
            if digest in aligned or digest in cached
        }
        new = [digest for digest in wanted if digest not in self._aligned]
        encoded = [encode_pair(self._preprocessor, *wanted[digest]) for digest in new]
        if new and (pairs := self._engine.align(encoded)):
            added = dict(zip(new, pairs, strict=True))
            self._aligned |= added
            self._file.cache_alignments(self._stages, added)
        return self._engine.adapted([self._aligned[d] for d in wanted if d in self._aligned])


def encode_pair(preprocessor: Preprocessor, source: str, target: str) -> tuple[str, str]:
    """A raw pair as the engine would see it, with the same mask tokens on both sides."""
    # An item that the user wrote another way stays in view, or its mask would learn that way.
    masked = mask(
        source,
        preprocessor.source,
        preprocessor.reader,
        (),
        lambda _, item: item.text not in target,
    )
    target = target.removeprefix(masked.list_marker)
    waiting: dict[str, list[str]] = {}
    for token, original in reversed(masked.originals.items()):
        waiting.setdefault(original.text, []).append(token)
    spans = [(start, stop) for start, stop, _ in scan(target)] if waiting else []
    for text in {original.text for original in masked.originals.values() if original.is_prose}:
        for match in re.finditer(rf"(?<![A-Za-z\d]){re.escape(text)}(?![A-Za-z\d])", target):
            spans.append(match.span())
    edits: list[Edit] = []
    for start, stop in sorted(spans, key=lambda span: (span[0], -span[1])):
        if (not edits or edits[-1].stop <= start) and (tokens := waiting.get(target[start:stop])):
            edits.append(Edit(start, stop, tokens.pop()))
    target = Rewrite(target, edits).text
    target = strip_translation(target, masked.accelerator) if masked.accelerator else target
    return preprocessor.source.encode(masked.rewrite.text), preprocessor.target.encode(target)
