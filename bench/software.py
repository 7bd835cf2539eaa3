"""What must not change in software strings, and what must not be masked in prose.

The checker shares no pattern with Anubad. It takes its evidence from a catalog's own translators:
a word that looks technical, and that they copied into their translation, must be in ours too.
"""

import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polib

import anubad
from anubad.documents import translate_file
from anubad.translation.placeholders import scan
from bench.harness import Bench, Row, benchmark
from bench.harness.context import Missing

_CATALOGS = Path("/usr/share/locale/de/LC_MESSAGES")
TRAIN = ("coreutils", "git", "gtk30", "psql-15")
# The patterns were developed on other catalogs than these.
TEST = (
    "PackageKit",
    "appstream",
    "avahi",
    "gstreamer-1.0",
    "libpq5-15",
    "opcodes",
    "pg_ctl-15",
    "pg_upgrade-15",
)
_PROSE = ("en-as/dev.en", "en-as/dev.as", "europarl-en-fr/dev.fr", "chat-en-de/dev.de")
_KINDS = ("Options", "Paths", "Placeholders", "Identifiers")
_BETWEEN_WORDS = re.compile(r"""[\s,;|=()\[\]<>"'`„“”‘’‚«»]+""")


@benchmark
def catalogs(bench: Bench) -> Iterator[Row]:
    """Options, paths and placeholders in real catalogs

    An untuned en-de model of four of the system's German catalogs translates eight others as PO
    templates, with the format flags that xgettext gives their messages. Each cell counts the
    messages in which a word of that kind changed, of those whose translators kept one.
    """
    if bench.has("msgfmt", "xgettext"):
        model = bench.cached("software-en-de", _train) / "model"
        translator = anubad.Translator(model, bench.threads, memory="none")
        for name in TEST:
            yield check_catalog(translator, name, bench.fresh("catalog"), bench.lines)


@benchmark
def prose(bench: Bench) -> Iterator[Row]:
    """Masking in prose

    The spans that are taken for code or for a name in ordinary text, and the CPU time of scanning.
    """
    scan("--compile")
    for name in _PROSE:
        lines = bench.read(name)
        start = time.process_time()
        found = [span for line in lines for span in scan(line)]
        seconds = time.process_time() - start
        yield {
            "Text": name,
            "Words": sum(len(line.split()) for line in lines),
            "Masked": sum(span.kind in ("code", "name") for span in found),
            "µs a line": 1e6 * seconds / len(lines),
        }


def check_catalog(
    translator: anubad.Translator, name: str, folder: Path, most: int | None = None
) -> Row:
    """Translate a catalog's messages, and count the damage. `changed.txt` lists it."""
    entries = [entry for entry in polib.mofile(str(catalog_path(name))) if entry.msgstr][:most]
    human = {entry.msgid: entry.msgstr for entry in entries}
    source, template, output = folder / "in.c", folder / "in.pot", folder / "out.po"
    source.write_text("".join(f'gettext("{polib.escape(text)}");\n' for text in human))
    subprocess.run(["xgettext", "--from-code=UTF-8", "-o", template, source], capture_output=True)
    translate_file(translator, template, output, merge=False)
    kept, changed, log = Counter[str](), Counter[str](), []
    for entry in polib.pofile(str(output)):
        wanted = _technical(entry.msgid) & _technical(human.get(entry.msgid, ""))
        lost = wanted - _technical(entry.msgstr)
        kept.update({kind for kind, _ in wanted})
        changed.update({kind for kind, _ in lost})
        log += [f"{list(lost)}\n{entry.msgid!r}\n{entry.msgstr!r}\n"] if lost else []
    (folder / "changed.txt").write_text("".join(log))
    command = ["msgfmt", "--use-fuzzy", "--check", "-o", str(folder / "out.mo"), str(output)]
    is_valid = subprocess.run(command, capture_output=True).returncode == 0
    cells = {kind: f"{changed[kind]} of {kept[kind]}" for kind in _KINDS}
    return {"Catalog": name, **cells, "msgfmt": "passes" if is_valid else "fails"}


def _technical(text: str) -> Counter[tuple[str, str]]:
    """The words that look technical, each after its kind."""
    text = re.sub(r"%\d\$", "%", text)  # a translation may number its directives
    text = re.sub(r"(?<=%[sd])-|(?<=\w)-(?=%)", " ", text)  # and make a compound of one
    words = (word.rstrip(".:!?") for word in _BETWEEN_WORDS.split(text))
    return Counter((kind, word) for word in words if (kind := _kind(word)))


def _kind(word: str) -> str:
    if not any(map(str.isalpha, word)):
        return ""
    if word[0] == "-":
        return "Options"
    if word[0] in "%${":
        return "Placeholders"
    if "/" in word or "\\" in word:
        return "Paths"
    return "Identifiers" if "_" in word[1:] or "." in word else ""


def catalog_path(name: str) -> Path:
    if not (path := _CATALOGS / f"{name}.mo").exists():
        raise Missing(f"{path} is not installed")
    return path


def _train(folder: Path) -> None:
    settings = {"tuning_rounds": 0, "word_order": False, "word_choice": False}
    corpus = list(map(catalog_path, TRAIN))
    anubad.train("smt", "en-de", corpus=corpus, model=folder / "model", settings=settings)
