"""The translation memory: quality by band of match, learning, and the time of a look-up."""

import random
import shutil
import statistics
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import polib

import anubad
from anubad.documents import translate_file
from anubad.evaluation.metrics import score_quickly
from anubad.memory import stored
from anubad.model.manifest import BuiltStage
from anubad_corpora.core.files import encode_lines, write_lines
from anubad_corpora.core.frames import compress_lines
from anubad_corpora.prepare.prepared import Prepared, RawPair
from bench.harness import Bench, Row, benchmark
from bench.software import catalog_path

_MEDICAL = "medical-en-fr"
_CATALOGS = (  # noqa: SIM905
    "Linux-PAM PackageKit adduser appstream apt at-spi2-core avahi bash coreutils diffutils dpkg "
    "findutils gdk-pixbuf gettext-tools git glib20 grep gsettings-desktop-schemas "
    "gst-plugins-base-1.0 gstreamer-1.0 gtk30 gtk30-properties make polkit-1 shared-mime-info "
    "software-properties systemd wget"
).split()
_BANDS = {"100%": 1, "99%": 0.99, "80 to 98%": 0.8, "70 to 79%": 0.7, "No match": 0}
_PAIRS, _QUERIES = 1_000_000, 1000
_LEARNED_AT_ONCE = 20


@benchmark
def catalogs(bench: Bench) -> Iterator[Row]:
    """A new catalog, by band of match

    An en-de model of 28 of the system's German catalogs, gtk30 among them, translates gtk20 as a
    PO template. "Best match" copies the closest pair's translation. All cells are chrF++.
    """
    corpus = list(map(catalog_path, _CATALOGS))
    model = bench.cached("memory-en-de", partial(_train, "en-de", corpus)) / "model"
    entries = [e for e in polib.mofile(str(catalog_path("gtk20"))) if e.msgstr][: bench.lines]
    template, folder = polib.POFile(), bench.fresh("memory-catalog")
    template.extend(polib.POEntry(msgid=e.msgid, msgctxt=e.msgctxt) for e in entries)
    template.save(str(folder / "in.pot"))
    outputs = []
    for translator in _without_and_with(model):
        translate_file(translator, folder / "in.pot", folder / "out.po", merge=False)
        outputs.append([entry.msgstr for entry in polib.pofile(str(folder / "out.po"))])
    yield from _by_band(translator, [(e.msgid, e.msgstr) for e in entries], outputs, "chrf")


@benchmark
def medical(bench: Bench) -> Iterator[Row]:
    """Repetitive prose, by band of match

    The phrase-based model of medical-en-fr, on its test set. All cells are BLEU.
    """
    corpus = bench.corpus(_MEDICAL, "en-fr")
    model = bench.cached("memory-en-fr", partial(_train, "en-fr", corpus)) / "model"
    pairs, translators = _test_pairs(bench), _without_and_with(model)
    outputs = [one.translate([source for source, _ in pairs]) for one in translators]
    yield from _by_band(translators[1], pairs, outputs, "bleu")


@benchmark
def replay(bench: Bench) -> Iterator[Row]:
    """Learning from corrections, with a small corpus

    A model of every fourth training pair of medical-en-fr translates the test set 20 lines at a
    time, and then learns their references.
    """

    def train(folder: Path) -> None:
        for side in ("en", "fr"):
            write_lines(folder / f"train.{side}", bench.read(f"{_MEDICAL}/train.{side}")[::4])
            write_lines(folder / f"dev.{side}", bench.read(f"{_MEDICAL}/dev.{side}"))
        _train("en-fr", folder, folder)

    model = bench.cached("memory-quarter", train) / "model"
    translator = anubad.Translator(shutil.copytree(model, bench.fresh("replay") / "model"), 1)
    pairs = _test_pairs(bench)
    outputs = {"as trained": translator.translate([source for source, _ in pairs]), "learning": []}
    for start in range(0, len(pairs), _LEARNED_AT_ONCE):
        block = pairs[start : start + _LEARNED_AT_ONCE]
        outputs["learning"] += translator.translate([source for source, _ in block])
        translator.learn(block)
    for name, output in outputs.items():
        scores = score_quickly([target for _, target in pairs], output)
        yield {"Model": name, "chrF++": scores["chrf"], "BLEU": scores["bleu"]}


@benchmark
def lookup(bench: Bench) -> Iterator[Row]:
    """The time of a look-up

    `Translator.matches` among a million pairs: europarl-en-fr, and a third of it again with a
    word left out. Each query is one of its sentences with a word changed. Times are CPU time.
    """
    sides = [bench.read(f"europarl-en-fr/train.{side}") for side in ("en", "fr")]
    pairs = list(zip(*sides, strict=True))
    pairs += [(s.partition(" ")[2], t) for s, t in pairs[: min(len(pairs), _PAIRS - len(pairs))]]
    corpus = bench.corpus(_MEDICAL, "en-fr")  # any model of the pair can judge the matches
    trained = bench.cached("memory-en-fr", partial(_train, "en-fr", corpus)) / "model"
    model = anubad.Translator(shutil.copytree(trained, bench.fresh("lookup") / "model"), 1).model
    lines = encode_lines(RawPair(*pair, "europarl").to_line() for pair in pairs)
    model.corpus.pairs_path().write_bytes(compress_lines(lines))
    start, folder = time.process_time(), bench.fresh("lookup-index")
    stored.write_index(Prepared(model.corpus.folder), "en", folder)
    indexing = time.process_time() - start
    model.stages[stored.STAGE] = BuiltStage(folder, {}, 0, {})
    translator, draw, seconds, found = anubad.Translator(model, 1), random.Random(0), [], 0
    long = [source for source, _ in pairs if source.count(" ") >= 5]
    for source in draw.sample(long, min(_QUERIES, len(long))):
        words = source.split(" ")
        words[draw.randrange(len(words))] = "parrot"
        start = time.process_time()
        found += bool(translator.matches(" ".join(words)))
        seconds.append(time.process_time() - start)
    yield {
        "Pairs": len(pairs),
        "Indexing, s": indexing,
        "Queries with a match": f"{found} of {len(seconds)}",
        "Median, ms": 1000 * statistics.median(seconds),
        "99th percentile, ms": 1000 * statistics.quantiles(seconds, n=100)[-1],
    }


def _by_band(
    translator: anubad.Translator,
    pairs: Sequence[tuple[str, str]],
    outputs: Sequence[Sequence[str]],
    metric: str,
) -> Iterator[Row]:
    matches = translator.steps[0].recall.memory.matches([source for source, _ in pairs], 1)
    scores = [found[0].score if found else 0 for found in matches]
    bands = [next(name for name, least in _BANDS.items() if score >= least) for score in scores]
    copied = [found[0].target if found else "" for found in matches]
    systems = {"Engine": outputs[0], "Best match": copied, "Both": outputs[1]}
    for band in (*_BANDS, "All"):
        if rows := [at for at, name in enumerate(bands) if band in (name, "All")]:
            references = [pairs[at][1] for at in rows]
            cells = {
                name: score_quickly(references, [texts[at] for at in rows])[metric]
                for name, texts in systems.items()
            }
            yield {"Match": band, "Lines": len(rows), **cells}


def _without_and_with(model: Path) -> list[anubad.Translator]:
    return [anubad.Translator(model, 1, memory="none"), anubad.Translator(model, 1)]


def _test_pairs(bench: Bench) -> list[tuple[str, str]]:
    return list(zip(*(bench.read(f"{_MEDICAL}/test.{side}") for side in ("en", "fr")), strict=True))


def _train(pair: str, corpus: Path | list[Path], folder: Path) -> None:
    anubad.train("smt", pair, corpus=corpus, model=folder / "model")
