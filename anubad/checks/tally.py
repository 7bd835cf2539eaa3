"""Counting the lines that have marks, for the one line that a command prints at its end."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from anubad.tracing import Assessment
from anubad_corpora.core.progress import say


@dataclass
class Tally:
    """How many lines were translated, and how many of them have each kind of mark."""

    lines: int = 0
    marked: int = 0
    kinds: Counter[str] = field(default_factory=Counter)

    def add(self, assessments: Iterable[Assessment]) -> list[str]:
        """Count the lines that are not blank, and return the texts of all."""
        texts = []
        for text, _, marks in assessments:
            texts.append(text)
            self.lines += bool(text.strip())
            if marks:
                self.marked += 1
                self.kinds.update({mark.kind for mark in marks})
        return texts

    def update(self, other: "Tally") -> None:
        """Add the counts of another."""
        self.lines += other.lines
        self.marked += other.marked
        self.kinds += other.kinds

    def summary(self, unit: str = "line") -> str:
        """Such as "3 of 40 lines to check (1 negation, 2 unknown)". Empty if none is marked."""
        if not self.marked:
            return ""
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(self.kinds.items()))
        return (
            f"{self.marked:,} of {self.lines:,} {unit}{'s' * (self.lines > 1)} to check ({kinds})"
        )


def counted(batches: Iterable[Sequence[Assessment]]) -> Iterator[list[str]]:
    """Each batch's texts. After the last, their count goes to standard error if any is marked."""
    tally = Tally()
    yield from map(tally.add, batches)
    if tally.marked:
        say(tally.summary())
