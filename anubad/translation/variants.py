"""An ICU message as the whole sentences that it can say, and as a message again once translated.

A branch alone is too little to translate, since its words agree and change places with those
around it. So the rest of its sentence moves into each branch, as ICU's own guide advises:

    You have {n, plural, one {# file} other {# files}}.
    {n, plural, one {You have # file.} other {You have # files.}}
"""

import re
from collections.abc import Iterator, Mapping
from itertools import count, groupby
from math import prod

from anubad.offsets import Edit, Rewrite
from anubad.translation.digits import to_ascii
from anubad.translation.icu import Choice, Message, Selector, Text, Value, branches_for, quote

MAX_VARIANTS = 256  # of one sentence; past that, its choices are translated where they stand

_BETWEEN_SENTENCES = re.compile(
    r"(?:(?<=\w{4}[.?!।])|(?<=^[.?!।]))\s++(?![a-z])|(?<!\s)\s*[\n\r]\s*"
)
_ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th)\b")


class Variant:
    """One thing that a message can say, as plain text with a placeholder for each argument."""

    def __init__(self, line: str, parts: list[Text | Value], plural: Selector | None) -> None:
        self._plural, self._doubles_apostrophes = plural, "''" in line
        self._values: dict[str, Value] = {}  # by placeholder
        literal = "".join(part.text for part in parts if isinstance(part, Text))
        edits, done = [], 0
        for part in parts:
            text = part.text if isinstance(part, Text) else self._name(part, line, literal)
            edits += [Edit(done, part.start, "")] if done < part.start else []
            edits += [Edit(*part[:2], text)] if text != line[part.start : part.stop] else []
            done = part.stop
        self.source = Rewrite(line, [*edits, Edit(done, len(line), "")])

    def write(self, translation: str) -> Rewrite:
        """The translation as ICU text: its arguments restored, and all else quoted."""
        names = "|".join(
            rf"(?<!\d){name}(?!\d)" if name.isdigit() else re.escape(name) for name in self._values
        )
        found = re.finditer(names, to_ascii(translation)) if names else ()
        edits, done = [], 0
        for match in found:
            edits += self._quote(translation, done, match.start())
            edits.append(Edit(*match.span(), self._argument(self._values[match[0]])))
            done = match.end()
        return Rewrite(translation, edits + self._quote(translation, done, len(translation)))

    def _name(self, value: Value, line: str, literal: str) -> str:
        """A placeholder that masking knows. One with `count` in it is masked as a number."""
        names: Iterator[str] = (f"{{{'count' if value.owner else 'a'}{n or ''}}}" for n in count())
        if value.owner and _ORDINAL_ENDING.match(line, value.stop):
            names = map(str, count(24, 10))  # the model knows "24th", but not "%dth"
        elif re.fullmatch(r"\{\w{1,40}\}", value.text, re.ASCII) and value.text not in literal:
            names = iter([value.text])
        name = next(
            name
            for name in names
            if name == value.text or not (name in line or name in self._values)
        )
        self._values[name] = value
        return name

    def _argument(self, value: Value) -> str:
        """`#` means a choice's number only directly within that choice."""
        if value.owner and value.owner != self._plural and not value.owner.offset:
            return f"{{{value.owner.argument}, number}}"
        return value.text

    def _quote(self, text: str, start: int, stop: int) -> list[Edit]:
        edits = quote(text[start:stop], self._plural is not None, self._doubles_apostrophes)
        return [Edit(start + first, start + last, new) for first, last, new in edits]


class Expansion:
    """A message as a series of fixed syntax and variants to translate into `language`."""

    def __init__(self, line: str, message: Message, language: str) -> None:
        self.line, self._language = line, language
        self.parts: list[str | Variant] = []
        self._add_message(message, None)
        variants = (part.source.text for part in self.parts if isinstance(part, Variant))
        self.texts = list(dict.fromkeys(variants))  # to translate

    def write(self, translations: Mapping[str, str]) -> str:
        """The translated message, from the translation of each variant's text."""
        return "".join(
            part if isinstance(part, str) else part.write(translations[part.source.text]).text
            for part in self.parts
        )

    def _add_message(self, message: Message, plural: Selector | None) -> None:
        for sentence in _sentences(message):
            if isinstance(sentence, str):
                self.parts.append(sentence)
            elif self._can_expand(sentence):
                self._add_sentence(sentence, plural)
            else:
                for is_choice, run in groupby(sentence, lambda part: isinstance(part, Choice)):
                    for parts in ([part] for part in run) if is_choice else [list(run)]:
                        self._add_sentence(parts, plural)

    def _add_sentence(self, sentence: Message, plural: Selector | None) -> None:
        for at, part in enumerate(sentence):
            if isinstance(part, Choice):
                self.parts.append(part.selector.text)
                inner = None if part.selector.type == "select" else part.selector
                for key, branch in branches_for(part, self._language).items():
                    self.parts.append(f" {key} {{")
                    self._add_message([*sentence[:at], *branch, *sentence[at + 1 :]], inner)
                    self.parts.append("}")
                self.parts.append("}")
                return
        plain = [part for part in sentence if not isinstance(part, Choice)]
        variant = Variant(self.line, plain, plural)
        before, text, after = variant.source.text.partition(variant.source.text.strip() or " ")
        self.parts += [before, variant, after] if text.strip() else [variant.source.text]

    def _can_expand(self, sentence: Message) -> bool:
        choices = sum(isinstance(part, Choice) for part in sentence)
        is_small = choices <= MAX_VARIANTS.bit_length() and self._count(sentence) <= MAX_VARIANTS
        return not choices or (is_small and _keeps_number_signs(sentence))

    def _count(self, message: Message) -> int:
        return prod(
            sum(map(self._count, branches_for(part, self._language).values()))
            for part in message
            if isinstance(part, Choice)
        )


def _keeps_number_signs(sentence: Message) -> bool:
    """Whether each `#` means the same once the sentence's choices enclose all of it.

    One with an offset has no other spelling, and libraries differ on one in a nested select.
    """
    parts = list(_all_parts(sentence))
    selectors = {part.selector for part in parts if isinstance(part, Choice)}
    plurals = {selector for selector in selectors if selector.type != "select"}
    if (
        plurals
        and plurals != selectors
        and any(isinstance(p, Text) and "#" in p.text for p in parts)
    ):
        return False
    counts = [
        part for part in parts if isinstance(part, Value) and part.owner and part.owner.offset
    ]
    direct = (part for part in sentence if isinstance(part, Value))
    owners = {value.owner for value in counts}
    return not counts or (len(owners | plurals) == 1 and set(counts).isdisjoint(direct))


def _all_parts(message: Message) -> Iterator[Text | Value | Choice]:
    for part in message:
        yield part
        for branch in part.branches.values() if isinstance(part, Choice) else ():
            yield from _all_parts(branch)


def _sentences(message: Message) -> Iterator[Message | str]:
    """The message's sentences, and the white space between them."""
    sentence: Message = []
    for part in message:
        if isinstance(part, Text) and len(part.text) == part.stop - part.start:
            start, text, done = part.start, part.text, 0
            for space in _BETWEEN_SENTENCES.finditer(text):
                yield [
                    *sentence,
                    Text(start + done, start + space.start(), text[done : space.start()]),
                ]
                yield space[0]
                sentence, done = [], space.end()
            part = Text(start + done, part.stop, text[done:])
        sentence.append(part)
    yield sentence
