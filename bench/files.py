"""What each file format adds to the cost of translating its text."""

import time
from collections.abc import Callable, Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import cycle, islice
from typing import Any

from bench.harness import ANUBAD, Bench, Row, benchmark
from bench.harness.samples import as_csv, as_workbook

_SIZES = (1, 200, 5_000)  # sentences; the first run only warms up
_MARKED = 4  # one sentence in this many has a pair of tags, where the format has any


@benchmark
def formats(bench: Bench) -> Iterator[Row]:
    """Translating files: CPU time in the translator, and in reading, placing tags and writing.

    The starter corpus's sentences, repeated, with its model on one thread. A larger model takes
    longer to translate, while the format's time stays. One sentence in four has inline markup.
    """
    from anubad.documents import translate_file
    from anubad.translator import Translator

    def train(folder: Any) -> None:
        bench.time([*ANUBAD, "train", "smt", "--model", "model"], folder=folder)

    translator: Any = _Timed(Translator(bench.cached("starter", train) / "model", threads=1))
    starter = files("anubad_corpora") / "starter" / "en-as" / "train.en"
    sentences, folder = starter.read_text("utf-8").splitlines(), bench.fresh("files")
    for suffix, write in _WRITERS.items():
        for size in (min(size, bench.lines or size) for size in _SIZES):
            source, content = folder / f"in.{suffix}", write(list(islice(cycle(sentences), size)))
            source.write_bytes(content.encode() if isinstance(content, str) else content)
            translator.seconds, start = 0, time.process_time()
            translate_file(translator, source, folder / f"out.{suffix}", merge=False)
            in_format = time.process_time() - start - translator.seconds
            if size > 1:
                yield {
                    "Format": suffix,
                    "Sentences": size,
                    "Translator, ms": round(1000 * translator.seconds),
                    "Format, ms": round(1000 * in_format),
                    "Format, µs a sentence": round(1e6 * in_format / size),
                }


class _Timed:
    """A translator that counts the CPU time of its own methods."""

    def __init__(self, translator: Any) -> None:
        self._translator, self.seconds = translator, 0.0

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._translator, name)

        def timed(*arguments: Any, **options: Any) -> Any:
            start = time.process_time()
            result = found(*arguments, **options)
            self.seconds += time.process_time() - start
            return result

        return timed if callable(found) else found


def _each(lines: Sequence[str], frame: str, marks: str = "{}", quote: Any = str) -> str:
    """Put each line in `frame`, and now and then its first word in `marks`."""
    parts = []
    for number, line in enumerate(map(quote, lines), 1):
        first, space, rest = line.partition(" ")
        marked = line if number % _MARKED else marks.format(first) + space + rest
        parts.append(frame.format(marked, n=number))
    return "".join(parts)


def _xliff(lines: Sequence[str]) -> str:
    unit = '<trans-unit id="{n}"><source>{}</source></trans-unit>\n'
    units = _each(lines, unit, '<g id="1">{}</g>', escape)
    return f'<xliff version="1.2"><file source-language="en"><body>{units}</body></file></xliff>'


def _rows(lines: Sequence[str]) -> list[Any]:
    return [("id", "en"), *enumerate(lines)]


_WRITERS: dict[str, Callable[[Sequence[str]], str | bytes]] = {
    "txt": lambda lines: _each(lines, "{}\n"),
    "md": lambda lines: _each(lines, "{}\n\n", "[{}](page.md)"),
    "html": lambda lines: _each(lines, "<p>{}</p>\n", '<a href="page.html">{}</a>', escape),
    "srt": lambda lines: _each(lines, "{n}\n00:00:01,000 --> 00:00:02,000\n{}\n\n", "<i>{}</i>"),
    "po": lambda lines: _each(
        lines,
        '#: main.c:{n}\nmsgctxt "{n}"\nmsgid "{}"\nmsgstr ""\n\n',
        "<b>{}</b>",
        lambda line: line.replace('"', '\\"'),
    ),
    "xlf": _xliff,
    "csv": lambda lines: as_csv(_rows(lines)),
    "xlsx": lambda lines: as_workbook(_rows(lines)),
}
