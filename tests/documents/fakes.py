"""Translators whose output a test can predict."""

import re
from pathlib import Path
from types import SimpleNamespace

from anubad.tracing import Assessment, Mark
from anubad_corpora.text.languages import Pair

_WORD = re.compile(r"\S+")


class Reverser:
    """Writes the words backwards and in capitals, with true links. Final punctuation stays."""

    pair = Pair("en", "as")
    models = (SimpleNamespace(engine="smt", folder=Path("no-model")),)

    def __init__(self, learned=()):
        self.calls = []
        self.learned = dict(learned)

    def word(self, word):
        return word if re.search(r"[%{]", word) else word.upper()

    def recall(self, texts, contexts=()):
        return {}

    def corrections(self):
        return list(self.learned.items())

    def translate(self, lines, documents=None):
        if isinstance(lines, str):
            return self.learned[lines]
        return [trace.text for trace in self.trace(lines, documents)]

    def assess(self, lines, documents=None):
        return [trace.assessment for trace in self.trace(lines, documents)]

    def trace(self, lines, documents=None):
        self.calls.append(list(lines))
        traces = list(map(self._trace, lines))
        for line, trace in zip(lines, traces, strict=True):
            marks = [Mark("unknown", "<zzz> is unknown", [], [])] * ("zzz" in line)
            trace.assessment = Assessment(trace.text, 0.25, marks)
        return traces

    def _trace(self, line):
        body = line.rstrip(".?!") or line
        text, links = "", []
        for match in reversed(list(_WORD.finditer(body))):
            word = self.word(match[0])
            text += f" {word}" if text else word
            links.append((match.span(), (len(text) - len(word), len(text))))
        if stop := line[len(body) :]:
            links.append(((len(body), len(line)), (len(text), len(text) + len(stop))))
        return SimpleNamespace(text=text + stop, links=links, pieces=[])


class Saying(Reverser):
    """Every word becomes one of these, in turn."""

    def __init__(self, *words):
        super().__init__()
        self.words, self.count = words, -1

    def word(self, word):
        self.count += 1
        kept = re.findall(r"\{\w*\}|%\S*?[sd]", word)
        return "".join(kept) or self.words[self.count % len(self.words)]
