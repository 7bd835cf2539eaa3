"""Writing a model as one file, without what only training needs."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from anubad.checks import stored as checks
from anubad.memory import stored as memory
from anubad.model.manifest import CORRECTIONS, BuiltStage, FileRecord, Model
from anubad.model.outputs import PACK_SUFFIX, check_outputs
from anubad.packing import contents
from anubad.packing.archive import Record, write_records
from anubad.packing.foreign import TRUST, fingerprint
from anubad.packing.opening import open_model
from anubad.packing.unpacking import unpack
from anubad.translation.prose import stored_concordance as concordance
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import replacing
from anubad_corpora.core.ragged import Array

_NETWORKS = ("guided", "fine-tuned", "context", "sentence")  # the first that a model has translates


@dataclass(frozen=True)
class Packed:
    """A packed model, and what its sender should know."""

    path: Path
    size: int  # in bytes
    reveals: list[str]  # what a reader can learn from it of the user's text
    trust: str | None  # what `ANUBAD_TRUST` must hold for it to open, if anything

    def __str__(self) -> str:
        lines = [f"Wrote {self.path} ({self.size / 1e6:,.1f} MB). Whoever has it can read:"]
        lines += [f"  - {one}" for one in self.reveals]
        if self.trust:
            lines.append("It has files that Anubad cannot check, so it first opens only with")
            lines.append(f"  {TRUST}={self.trust}")
        return "\n".join(lines)


def pack(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    with_corpus: bool = False,
    with_corrections: bool = False,
) -> Packed:
    """Write a model's folder as one file, which `Translator` and `--model` accept.

    The corpus, with its translation memory, and the corrections are left out unless asked for.
    """
    folder, output = Path(model), Path(output)
    if output.suffix != PACK_SUFFIX:
        raise AnubadError(f"cannot write {output}: a packed model's name ends in {PACK_SUFFIX}")
    check_outputs([output], [], [folder], is_packing=True)
    opened = open_model(folder)
    if opened.packed:
        raise AnubadError(f"{folder} is packed already; pack the folder that it was made from")
    corrections = opened.user_file(CORRECTIONS)
    given = {}
    if with_corrections and corrections.exists():
        given[CORRECTIONS] = np.fromfile(corrections, np.uint8)
    with tempfile.TemporaryDirectory() as scratch:
        chosen = _select(_completed(opened, Path(scratch), with_corpus), with_corpus)
        with replacing(output) as file:
            write_records(file, _records(chosen, given))
            file.flush()
            # A file that its reader would refuse never takes the place of an earlier one.
            (trial := Path(scratch, "trial")).mkdir()
            try:
                unpack(Path(file.name), trial, is_trusted=True)
            except AnubadError as error:
                raise AnubadError(f"cannot pack {folder}: {error.__cause__ or error}") from error
    files = [(stage, name) for stage, built in chosen.stages.items() for name in built.files]
    is_unchecked = any(contents.matches(*file, contents.UNCHECKED) for file in files)
    learned = opened.stages["prepare"].summary.get("corrections", 0)
    trust = fingerprint(output) if is_unchecked else None
    return Packed(output, output.stat().st_size, _reveals(chosen, bool(given), learned), trust)


def _completed(model: Model, scratch: Path, with_corpus: bool) -> Model:
    """With a stage for each thing that the model would learn from its text on loading."""
    stages = dict(model.stages)

    def add(stage: str, file: Path) -> None:
        stages[stage] = BuiltStage(scratch, {file.name: FileRecord.of(file)}, 0.0, {})

    if checks.STAGE not in stages and model.corpus.has("train"):
        (scratch / checks.FILE).write_bytes(checks.statistics_of(stages, model.pair).to_bytes())
        add(checks.STAGE, scratch / checks.FILE)
    if model.corpus.has("train") and not with_corpus:
        concordance.save_answers(concordance.concordance_of(model), scratch / concordance.FILE)
        add(concordance.STAGE, scratch / concordance.FILE)
    if "phrases" in stages:
        from anubad.engines.smt import missing_fidelity
        from anubad_smt.fidelity import FIDELITY_FILE, save_fidelity

        if fidelity := missing_fidelity(model):
            save_fidelity(scratch / FIDELITY_FILE, fidelity)
            add("fidelity", scratch / FIDELITY_FILE)
    return replace(model, stages=stages)


def _select(model: Model, with_corpus: bool) -> Model:
    """The model with only the files that travel."""
    superseded = [name for name in _NETWORKS if name in model.stages][1:]
    unwanted = (*contents.TRAINING_ONLY, *(f"{name}/*" for name in superseded))
    unwanted += () if with_corpus else contents.CORPUS
    stages = {}
    for stage, built in model.stages.items():
        files = {
            name: record
            for name, record in built.files.items()
            if contents.matches(stage, name, contents.TEXT_PROCESSORS)
            or not contents.matches(stage, name, unwanted)
        }
        stages[stage] = replace(built, files=files)
    stages.pop(memory.STAGE, None)
    if not with_corpus:  # these summaries name the user's files, and describe text that is gone
        stages["prepare"] = replace(stages["prepare"], summary={})
        stages.pop("evaluate", None)
    return replace(model, stages=stages)


def _records(model: Model, given: dict[str, Array]) -> Iterator[Record]:
    stages = {
        name: {"seconds": s.seconds, "summary": s.summary} for name, s in model.stages.items()
    }
    manifest = {"engine": model.engine, "pair": str(model.pair), "settings": model.settings}
    yield Record(manifest | {"stages": stages}, given)
    share_kept = model.settings.get("share_kept", 1)  # format 2 kept everything
    for stage, built in model.stages.items():
        for name in built.files:
            if not (codec := contents.codec_for(stage, name, share_kept)):
                raise AnubadError(f"cannot pack {built.folder / name}: it has no packed form")
            yield Record([stage, name], codec.pack(built.folder / name))


def _reveals(model: Model, has_corrections: bool, learned: int) -> list[str]:
    stages = model.stages
    found = {
        "the whole corpus, its dev and test sets, and its files' names": model.corpus.has("train"),
        "your corrections": has_corrections,
        "each word and repeated word pair of the training text, names and numbers included": True,
        "whether the training text has a given run of two or three words": checks.STAGE in stages,
        "phrases and runs of words from the training text, which can be joined into sentences": (
            "phrases" in stages or "import" in stages
        ),
        "a neural network, which can be made to repeat sentences that it was trained on": (
            model.engine not in ("smt", "moses")
        ),
        f"as much of the {learned:,} corrections that are in its training text": learned > 0,
        "the settings, and what each training stage reported": True,
    }
    return [what for what, is_there in found.items() if is_there]
