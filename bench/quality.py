"""Translation quality of the phrase-based engine: the test sets, and what each technique adds."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Row, benchmark
from bench.peers.moses import AS_EN, EN_AS, moses_for
from bench.train import scores_of, trained_model

_SETS = {"test": "en-as/test", "test-wiki": "en-as/test-wiki", "speeches": "en-as/extra/mkb"}
_MOST_LINES = 2000
_TECHNIQUES = {
    "transliteration": "transliteration=false",
    "suffixes": "suffixes=false",
    "variants": "variants=false",
    "word order": "word_order=false",
    "lexical selection": "word_choice=false",
    "instance weighting": "relevance=false",
    "count features and instance weighting": "enriched=false",
    "fidelity": "fidelity=false",
    "class model": "word_classes=0",
}


@benchmark
def systems(bench: Bench) -> Iterator[Row]:
    """Default settings against Moses, with the systems of `train.whole` and their reverses.

    sacreBLEU's chrF++ and BLEU, on detokenised text. No setting was chosen with the speeches in
    view: they are the first 2,000 lines of Mann ki Baat, which neither system trains on.
    """
    folder = bench.fresh("quality")
    source, reference, output = folder / "source", folder / "reference", folder / "output"
    for corpus in (EN_AS, AS_EN):
        command = [*ANUBAD, "translate", "--model", trained_model(bench, corpus)]
        for name, stem in _SETS.items():
            write_lines(source, bench.read(f"{stem}.{corpus.source}", _MOST_LINES))
            write_lines(reference, bench.read(f"{stem}.{corpus.target}", _MOST_LINES))
            row = {"Pair": corpus.pair, "Set": name}
            bench.time(command, stdin=source, stdout=output)
            yield row | {"System": "Anubad", **scores_of(reference, output)}
            if bench.has("moses2"):
                moses_for(bench, corpus).translate(source, output)
                yield row | {"System": "Moses", **scores_of(reference, output)}


@benchmark
def extra(bench: Bench) -> Iterator[Row]:
    """English to Assamese with more data. Each row adds to the one above.

    `test` draws on the speeches, so only test-wiki is scored.
    """
    folder, corpora, options = bench.data("en-as/extra"), [bench.data("en-as")], []
    speeches = [bench.data(f"en-as/extra/mkb.{language}") for language in ("en", "as")]
    for name, more_corpora, more_options in (
        ("Monolingual text", [], ["--mono", bench.data("en-as/extra/mono.as")]),
        ("Word lists", [], ["--lexicon", *sorted(folder.glob("lexicon*"))]),
        ("Speeches", speeches, []),
    ):
        corpora, options = corpora + more_corpora, options + more_options
        model = _train(bench, bench.fresh("quality") / "model", corpora, "en-as", options)
        scores = model.stages["evaluate"].summary["test-wiki"]
        yield {"With": name, "chrF++": scores["chrf"], "BLEU": scores["bleu"]}


@benchmark
def ablation(bench: Bench) -> Iterator[Row]:
    """What is lost on dev without each technique.

    Each system is trained and tuned anew, for 3 rounds. p is from a paired bootstrap against the
    full system.
    """
    import anubad

    corpus = bench.fresh("ablation-corpus")
    for file in ("train.en", "train.as", "train.origin", "dev.en", "dev.as"):
        write_lines(corpus / file, bench.read(f"en-as/{file}"))
    for language in ("en", "as"):  # so that training translates dev at its end
        shutil.copyfile(corpus / f"dev.{language}", corpus / f"test.{language}")
    for pair in ("en-as", "as-en"):
        full, reference = bench.fresh("ablation") / "full", corpus / f"dev.{pair[3:]}"
        options = ["--set", "tuning_rounds=3"]
        best = (
            _train(bench, full, [corpus], pair, options).stages["evaluate"].folder / "test.output"
        )
        [scores] = anubad.evaluate(reference, best)
        yield {"Pair": pair, "Without": "nothing", "chrF++": scores.chrf, "BLEU": scores.bleu}
        for name, setting in _TECHNIQUES.items():
            # Finished stages never change, so the two models can share their files.
            folder = bench.fresh("ablated") / "model"
            shutil.copytree(
                full, folder, copy_function=os.link, ignore=shutil.ignore_patterns(".*")
            )
            model = _train(bench, folder, [corpus], pair, [*options, "--set", setting])
            output = model.stages["evaluate"].folder / "test.output"
            _, scores = anubad.evaluate(reference, best, output)
            row = {"Pair": pair, "Without": name, "chrF++": scores.chrf, "BLEU": scores.bleu}
            yield row | {"p, chrF++": scores.chrf_p, "p, BLEU": scores.bleu_p}


def _train(bench: Bench, folder: Path, corpora: list[Path], pair: str, options: list):
    from anubad.model.manifest import Model

    common = ["--pair", pair, "--corpus", *corpora, "--model", folder, "--threads", bench.threads]
    bench.time([*ANUBAD, "train", "smt", *common, *options])
    return Model.open(folder)
