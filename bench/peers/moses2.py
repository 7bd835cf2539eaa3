"""Moses2's configuration and command line."""

from pathlib import Path

from anubad_corpora.core.files import read_lines, write_lines
from bench.harness import Bench

Weights = dict[str, list[float]]

INITIAL_WEIGHTS: Weights = {
    "WordPenalty0": [-1.0],
    "PhrasePenalty0": [0.2],
    "TranslationModel0": [0.2] * 4,
    "LexicalReordering0": [0.3] * 6,
    "Distortion0": [0.3],
    "LM0": [0.5],
}
_FACTORS = "input-factor=0 output-factor=0"
_TABLE = f"name=TranslationModel0 num-features=4 table-limit=20 {_FACTORS}"
_REORDERING = f"name=LexicalReordering0 num-features=6 {_FACTORS}"
_REORDERING += " type=wbe-msd-bidirectional-fe-allff"
_BINARY_FILES = [
    f"ProbingPT {_TABLE} path=pt",
    f"LexicalReordering {_REORDERING} property-index=0",
    "KENLM name=LM0 factor=0 order=5 path=lm.bin",
]
_TEXT_FILES = [
    f"PhraseDictionaryMemory {_TABLE} path=model/phrase-table.gz",
    f"LexicalReordering {_REORDERING} path=model/reordering-table.wbe-msd-bidirectional-fe.gz",
    "KENLM name=LM0 factor=0 order=5 path=lm.arpa",
]


def moses2(bench: Bench, pop_limit: int = 400) -> str:
    """Cube pruning, its fastest search. Run it in the model's folder."""
    search = f"-search-algorithm 1 -cube-pruning-pop-limit {pop_limit}"
    return f"moses2 -f moses.ini -threads {bench.threads} {search}"


def write_ini(path: Path, weights: Weights, as_text: bool = False) -> None:
    """Write a moses.ini that names the binary tables, or else the text ones."""
    features = ["UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion"]
    weights = {"UnknownWordPenalty0": [1.0], **weights}
    sections = {
        "input-factors": ["0"],
        "mapping": ["0 T 0"],
        "distortion-limit": ["6"],
        "feature": features + (_TEXT_FILES if as_text else _BINARY_FILES),
        "weight": [f"{name}= {' '.join(map(str, values))}" for name, values in weights.items()],
    }
    write_lines(path, [line for name, lines in sections.items() for line in (f"[{name}]", *lines)])


def read_weights(ini: Path) -> Weights:
    """The weights of a moses.ini that `write_ini` wrote."""
    lines = read_lines(ini)
    pairs = (line.split("=") for line in lines[lines.index("[weight]") + 1 :])
    return {name: list(map(float, values.split())) for name, values in pairs}
