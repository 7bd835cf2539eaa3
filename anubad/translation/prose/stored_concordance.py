"""A concordance without its text: the answers that a packed model carries in place of the corpus.

It has the counts of all tokens and of repeated pairs of tokens, and the names of what may be an
acronym, a currency or a unit. Anything else counts as unseen.
"""

import json
from collections import Counter
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from anubad.model.manifest import Model
from anubad.translation.prose.concordance import Concordance
from anubad_corpora.text.normalise import GLUE

STAGE, FILE = "concordance", "concordance.json"

_LONGEST_SYMBOL, _LONGEST_UNIT = 3, 6  # characters


class StoredConcordance(Concordance):
    """Answers from a file of `save_answers`, which is read when it is first asked."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def count(self, tokens: str) -> int:
        """How often the source side had these tokens in a row."""
        return int(self._saved.get("counts", {}).get(tokens, 0))

    def names(self, term: str, is_unit: bool = False) -> list[str]:
        """The stems that translated an acronym, a unit or a currency."""
        return list(self._saved.get("units" if is_unit else "names", {}).get(term, ()))

    def group_mark(self, decimal_mark: str) -> str:
        """What grouped thousands in translations, if they changed this decimal mark."""
        return str(self._saved.get("group_marks", {}).get(decimal_mark, ""))

    @property
    def lines(self) -> int:
        """How many lines the counts are from."""
        return int(self._saved.get("lines", 0))

    @cached_property
    def _saved(self) -> dict[str, Any]:
        return dict(json.loads(self._path.read_bytes()))


def concordance_of(model: Model) -> Concordance:
    """That of the model's training text, or else the answers that were saved from it."""
    if stage := model.stages.get(STAGE):
        return StoredConcordance(stage.folder / FILE)
    return Concordance(model.corpus.training_paths())


def save_answers(concordance: Concordance, path: Path) -> None:
    """Write the file that `StoredConcordance` reads."""
    tokens = concordance.tokens()
    words, pairs = Counter(tokens), Counter(pairwise(tokens))
    terms, units = Counter[str](), Counter[str]()
    for word, count in words.items():
        if (term := _bare(word)).isupper() or len(term) <= _LONGEST_SYMBOL:
            terms[term] += count
    for (number, word), count in pairs.items():
        if number[-1:].isdigit() and len(term := _bare(word)) <= _LONGEST_UNIT:
            units[term] += count
    repeated = {" ".join(pair): n for pair, n in pairs.items() if n > 1 and "\n" not in pair}
    saved = {"lines": concordance.lines, "counts": words | Counter(repeated)}
    saved["group_marks"] = {mark: concordance.group_mark(mark) for mark in ".,"}
    for key, seen in (("names", terms), ("units", units)):
        common = (term for term, count in seen.items() if count > 1 and term.strip())
        found = {term: sorted(concordance.names(term, key == "units")) for term in common}
        saved[key] = {term: names for term, names in found.items() if names}
    # Sorted, since the order of first sight would spell out the start of the corpus.
    text = json.dumps(saved, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    path.write_text(text, encoding="utf-8")


def _bare(token: str) -> str:
    return token.strip(GLUE).removesuffix(".")
