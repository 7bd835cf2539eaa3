"""Estimating a language model against KenLM."""

import re
from collections.abc import Iterator
from pathlib import Path

from anubad_corpora.core.files import write_lines
from bench.harness import ANUBAD, Bench, Row, Timing, benchmark


@benchmark
def europarl(bench: Bench) -> Iterator[Row]:
    """A 5-gram model of Europarl's French side.

    Modified Kneser-Ney on the text as it stands, to an ARPA file and to a file that loads at once.
    lmplz sorts in memory (`-S 4G`). Perplexity is on the test set, unknown words included.
    Querying is the whole process that scores the test set.
    """
    corpus, folder = bench.corpus("europarl-en-fr", "en-fr"), bench.fresh("lm")
    text, test = corpus / "train.fr", corpus / "test.fr"

    def query(*command: object) -> Row:
        merged = ["bash", "-c", '"$@" 2>&1', "", *command]
        bench.time(merged, stdin=test)  # compiles, and brings the model into memory
        timing = bench.measure(merged, stdin=test, stdout=folder / "scores")
        report = (folder / "scores").read_text(encoding="utf-8")
        found = re.findall(r"(?i)perplexity\D*([\d,.]+\d)", report)[0].replace(",", "")
        size = round(binary.stat().st_size / 1e6)
        return {"File MB": size, "Query seconds": timing.seconds, "Perplexity": float(found)}

    def ours(text: Path, name: str) -> Timing:
        options = ["--order", 5, "-o", name, "--threads", bench.threads]
        return bench.measure([*ANUBAD, "lm", "train", text, *options], folder=folder)

    arpa, binary, theirs = folder / "lm.arpa", folder / "lm.bin", {}
    if bench.has("lmplz", "build_binary", "query"):
        lmplz = ["lmplz", "-o", 5, "-S", "4G", "-T", folder, "--discount_fallback"]
        theirs[arpa] = bench.measure(lmplz, stdin=text, stdout=arpa)
        yield {"System": "lmplz", "Output": "ARPA", **theirs[arpa].columns()}
        theirs[binary] = Timing.total([theirs[arpa], bench.measure(["build_binary", arpa, binary])])
        row = {"System": "lmplz and build_binary", "Output": "binary", **theirs[binary].columns()}
        yield row | query("query", "-v", "summary", binary)
    write_lines(folder / "start", bench.read("europarl-en-fr/train.fr", 500))
    for path, output in ((arpa, "ARPA"), (binary, "binary")):
        ours(folder / "start", path.name)  # compiles, and drops the peer's file outside the timing
        timing = ours(text, path.name)
        row = {"System": "Anubad", "Output": output, **timing.columns()}
        if path == binary:
            row |= query(*ANUBAD, "lm", "score", binary)
        yield row | ({"Faster": timing.gain_over(theirs[path])} if theirs else {})
        path.unlink()
