"""Moses's standard phrase-based recipe, stage by stage, with its fastest aligner and decoder.

Only the commands are timed, never the Python between them. $MOSES names the checkout that holds
Moses's Perl scripts.
"""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.files import read_lines, write_lines
from bench.harness import Bench, Missing, Timing
from bench.peers.moses2 import INITIAL_WEIGHTS, Weights, moses2, write_ini

PROGRAMS = "eflomal-align atools lmplz build_binary CreateProbingPT moses2 extractor kbmira"
LINKS = "model/aligned.grow-diag-final-and"
TUNING_ROUNDS = 8

_COMPOSE = "perl -CSD -MUnicode::Normalize -pe '$_ = NFC($_)'"
# Moses's own tokeniser cuts an Assamese word at every virama.
_SPLIT_ASSAMESE = r"perl -CSD -pe 's/[^\w\s\x27\x{2019}]|\B[\x27\x{2019}]|[\x27\x{2019}]\B/ $& /g'"
# Moses2 reads reordering scores as a property of the phrase pair. The tables are in one order.
_JOIN_TABLES = r"""
    gzip -dc model/reordering-table.*.gz | sed 's/.*||| \(.*\)/{{LexRO \1}}/' > reordering
    gzip -dc model/phrase-table.gz | paste -d ' ' - reordering > joined
"""


class Corpus(NamedTuple):
    """A corpus under the data folder."""

    name: str
    source: str
    target: str
    is_tokenized: bool

    @property
    def pair(self) -> str:
        return f"{self.source}-{self.target}"


EN_AS, AS_EN = Corpus("en-as", "en", "as", False), Corpus("en-as", "as", "en", False)
MULTI30K = Corpus("multi30k-en-de", "en", "de", True)


@dataclass(frozen=True)
class Moses:
    """One Moses system. Each of its `stages` runs in `folder`, and returns its timing."""

    bench: Bench
    corpus: Corpus
    timings: dict[str, list[Timing]] = field(default_factory=dict)  # each stage's, in this process

    @property
    def name(self) -> str:
        return f"moses-{self.corpus.name}-into-{self.corpus.target}"

    @property
    def folder(self) -> Path:
        return self.bench.work / self.name

    @property
    def stages(self) -> dict[str, Callable[[], Timing]]:
        stages = self.prepare, self.align, self.phrases, self.binarise, self.lm, self.tune
        return {stage.__name__: stage for stage in stages}

    def trained(self) -> Path:
        """The folder of a finished system, perhaps an earlier run's."""
        return self.bench.cached(self.name, lambda _: self.train(), lasting=True)

    def train(self) -> Timing:
        """Run every stage afresh."""
        if not self.bench.has(*PROGRAMS.split()):
            raise Missing("Moses cannot train without those programs")
        self.bench.fresh(self.name)
        total = Timing.total(map(self._run_stage, self.stages))
        self.bench.keep(self.name)
        return total

    def timing(self, stage: str) -> Timing:
        """A stage's median. This process's earlier runs of it count, and no other's do."""
        while len(self.timings.get(stage, ())) < self.bench.runs:
            self._run_stage(stage)
        return Timing.median(self.timings[stage])

    def _run_stage(self, stage: str) -> Timing:
        self.timings.setdefault(stage, []).append(self.stages[stage]())
        return self.timings[stage][-1]

    def run(self, *commands: str) -> Timing:
        """Time a shell script in the system's folder."""
        if not Path(os.environ.get("MOSES", ""), "scripts/training/train-model.perl").exists():
            raise Missing("$MOSES does not name a checkout of Moses")
        return self.bench.time("\n".join(commands), folder=self.folder)

    def tokenise(self, language: str) -> str:
        """The shell pipeline that tokenises raw text."""
        if language == "as":
            return f"{_COMPOSE} | {_SPLIT_ASSAMESE} | {_script('tokenizer/escape-special-chars')}"
        options = f"-q -l {language} -threads {self.bench.threads}"
        return f"{_COMPOSE} | {_script('tokenizer/tokenizer')} {options}"

    def truecase(self, language: str) -> str:
        """The shell command that truecases tokens."""
        return f"{_script('recaser/truecase')} --model case.{language}"

    def translate(self, text: Path, output: Path, options: str = "") -> Timing:
        """Translate raw text with the trained system. Only Moses2 is timed, not the scripts."""
        self.trained()
        source, target = self.corpus.source, self.corpus.target
        tokenise = f"{self.tokenise(source)} | {self.truecase(source)}"
        self.run(f"< {_quoted(text)} {tokenise} > new.tokens")
        timing = self.bench.measure(
            f"{moses2(self.bench)} {options} < new.tokens > new.output", folder=self.folder
        )
        detokenise = f"{_script('tokenizer/detokenizer')} -q -l {target}"
        self.run(f"< new.output {_script('recaser/detruecase')} | {detokenise} > {_quoted(output)}")
        return timing

    def prepare(self) -> Timing:
        name, source, target, is_tokenized = self.corpus
        (self.folder / "raw").symlink_to(self.bench.corpus(name, self.corpus.pair))
        commands = []
        for language in (source, target):
            files = [f"{part}.{language}" for part in ("train", "dev", "test")]
            split = "cat" if is_tokenized else self.tokenise(language)
            learn = f"{_script('recaser/train-truecaser')} --model case.{language}"
            commands += [f"< raw/{file} {split} > tok.{file}" for file in files]
            commands += [f"{learn} --corpus tok.{files[0]}"]
            commands += [f"{self.truecase(language)} < tok.{file} > {file}" for file in files]
        clean = f"{_script('training/clean-corpus-n')} train {source} {target}"
        return self.run(*commands, f"{clean} clean 1 80")

    def align(self) -> Timing:
        texts = f"-s clean.{self.corpus.source} -t clean.{self.corpus.target}"
        return self.run(
            "rm -f forward reverse",
            f"OMP_NUM_THREADS={self.bench.threads} eflomal-align {texts} -f forward -r reverse",
            f"mkdir -p model; atools -c grow-diag-final-and -i forward -j reverse > {LINKS}",
        )

    def phrases(self) -> Timing:
        self.run("rm -f model/{lex,extract,phrase-table,reordering-table}*")  # or they are reused
        return self.run(
            f"{_script('training/train-model')} -first-step 4 -last-step 7 -root-dir . "
            f"-corpus clean -f {self.corpus.source} -e {self.corpus.target} "
            "-alignment grow-diag-final-and -max-phrase-length 5 -score-options=--GoodTuring "
            "-reordering msd-bidirectional-fe "
            f"-parallel -cores {self.bench.threads} -sort-buffer-size 2G"
        )

    def binarise(self) -> Timing:
        return self.run(
            "rm -rf pt",
            _JOIN_TABLES,
            "CreateProbingPT --input-pt joined --output-dir pt --log-prob "
            "--num-scores 4 --num-lex-scores 6",
            "rm joined reordering",
        )

    def lm(self) -> Timing:
        return self.run(
            f"lmplz -o 5 -S 4G -T . --discount_fallback < train.{self.corpus.target} > lm.arpa",
            "build_binary lm.arpa lm.bin",
        )

    def tune(self) -> Timing:
        """Batch MIRA on pooled 100-best lists. The round with the best BLEU gives the weights."""
        from sacrebleu.metrics import BLEU

        source, reference = f"dev.{self.corpus.source}", f"dev.{self.corpus.target}"
        bleu = BLEU(tokenize="none", force=True, references=[read_lines(self.folder / reference)])
        weights, tried, steps, pool = INITIAL_WEIGHTS, [], [], ""
        for n in range(TUNING_ROUNDS):
            write_ini(self.folder / "moses.ini", weights)
            steps += [self.run(f"{moses2(self.bench)} -n-best-list nbest 100 < {source} > best")]
            tried += [(bleu.corpus_score(read_lines(self.folder / "best"), None).score, weights)]
            if n + 1 < TUNING_ROUNDS:
                pool += f" --scfile scores.{n} --ffile features.{n}"
                names = self._write_weights(weights)
                steps.append(
                    self.run(
                        f"extractor -r {reference} -n nbest -S scores.{n} -F features.{n}",
                        "cp old new",  # kbmira writes nothing if it finds no BLEU above zero
                        f"kbmira --dense-init old --random-seed 1 --iters 20 -o new {pool}",
                    )
                )
                weights = self._read_weights(names)
        write_ini(self.folder / "moses.ini", max(tried, key=lambda one: one[0])[1])
        return Timing.total(steps)

    def _write_weights(self, weights: Weights) -> list[str]:
        """kbmira wants one weight a line, in the order of the n-best list. Return their names."""
        with (self.folder / "nbest").open(encoding="utf-8") as nbest:
            features = nbest.readline().split(" ||| ")[2].split()
        names = [word[:-1] for word in features if word.endswith("=")]
        pairs = [(name, value) for name in names for value in weights[name]]
        write_lines(self.folder / "old", [f"{name}= {value}" for name, value in pairs])
        return [name for name, _ in pairs]

    def _read_weights(self, names: list[str]) -> Weights:
        values = [float(line.split()[1]) for line in read_lines(self.folder / "new")]
        norm, weights = sum(map(abs, values)), {name: [] for name in names}
        for name, value in zip(names, values, strict=True):
            weights[name].append(value / norm)
        return weights


@cache
def moses_for(bench: Bench, corpus: Corpus) -> Moses:
    """One for each corpus, so that benchmarks share the stages that they time."""
    return Moses(bench, corpus)


def _script(name: str) -> str:
    return f'perl "$MOSES/scripts/{name}.perl"'


def _quoted(path: Path) -> str:
    return shlex.quote(os.fspath(path))
