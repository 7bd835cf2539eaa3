"""Translation quality of the phrase-based engine: the test sets, and what each technique adds."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Row, benchmark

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
    """Default settings on the test sets.

    sacreBLEU's chrF++ and BLEU, on detokenised text; Multi30k is scored as tokenised.
    """
    extra = ["--mono", bench.data("en-as/extra/mono.as"), "--lexicon"]
    extra += [bench.data(f"en-as/extra/lexicon.{language}") for language in ("en", "as")]
    for name, corpus, pair, options in (
        ("en-as", "en-as", "en-as", []),
        ("as-en", "en-as", "as-en", []),
        ("en-as with monolingual text and lexicon", "en-as", "en-as", extra),
        ("Multi30k en-de", "multi30k-en-de", "en-de", ["--tokenized"]),
    ):
        model = _train(bench, bench.fresh("quality") / "model", bench.data(corpus), pair, options)
        for test, scores in model.stages["evaluate"].summary.items():
            yield {"System": name, "Set": test, "chrF++": scores["chrf"], "BLEU": scores["bleu"]}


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
        best = _train(bench, full, corpus, pair, options).stages["evaluate"].folder / "test.output"
        [scores] = anubad.evaluate(reference, best)
        yield {"Pair": pair, "Without": "nothing", "chrF++": scores.chrf, "BLEU": scores.bleu}
        for name, setting in _TECHNIQUES.items():
            # Finished stages never change, so the two models can share their files.
            folder = bench.fresh("ablated") / "model"
            shutil.copytree(
                full, folder, copy_function=os.link, ignore=shutil.ignore_patterns(".*")
            )
            model = _train(bench, folder, corpus, pair, [*options, "--set", setting])
            output = model.stages["evaluate"].folder / "test.output"
            _, scores = anubad.evaluate(reference, best, output)
            row = {"Pair": pair, "Without": name, "chrF++": scores.chrf, "BLEU": scores.bleu}
            yield row | {"p, chrF++": scores.chrf_p, "p, BLEU": scores.bleu_p}


def _train(bench: Bench, folder: Path, corpus: Path, pair: str, options: list):
    from anubad.model.manifest import Model

    common = ["--pair", pair, "--corpus", corpus, "--model", folder, "--threads", bench.threads]
    bench.time([*ANUBAD, "train", "smt", *common, *options])
    return Model.open(folder)
