"""Turning a packed model, which may be forged, into a model folder that loaders can trust.

The first record is the manifest, without files. Each other record is one file, and its header is
[stage, name]. Nothing is loaded from the folder until all of it has been checked.
"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from anubad.checks import confidence
from anubad.checks.stored import statistics_of
from anubad.engines import recipe_for
from anubad.memory import stored as memory
from anubad.model.manifest import CORRECTIONS, MALFORMED, BuiltStage, FileRecord, Model, list_files
from anubad.packing.archive import read_records
from anubad.packing.contents import TEXT_PROCESSORS, UNCHECKED, codec_for, is_plain_name, matches
from anubad.packing.foreign import check_trusted
from anubad.packing.json_files import WEIGHTS, conforms, is_real, is_weight
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.languages import parse_pair
from anubad_smt.packing.checks import require

_READ_LATER = ("align/aligner.bin", "concordance/concordance.json")  # than the model is loaded
_MOST_STAGES = 50
_NO_FINGERPRINT = "0" * 16


def unpack(path: Path, folder: Path, is_trusted: bool = False) -> Model:
    """Fill an empty folder, or raise AnubadError. `is_trusted` is for a file that we just wrote."""
    try:
        model = _write_files(path, folder, is_trusted)
        _check_numbers(model)
        _check_agreement(model)
        _check_calibration(model)
        model = _with_memory(model)
        model.save()
    except (*MALFORMED, ArithmeticError, StopIteration, FileNotFoundError) as error:
        fault = str(error) if type(error) is ValueError else repr(error)
        raise AnubadError(f"{path} is damaged ({fault[:200]}); copy or pack it again") from error
    return model


def _write_files(path: Path, folder: Path, is_trusted: bool) -> Model:
    records = read_records(path)
    manifest, given = next(records)
    require(len(manifest["stages"]) <= _MOST_STAGES, "it has too many stages")
    stages = {name: _new_stage(folder, name, saved) for name, saved in manifest["stages"].items()}
    if CORRECTIONS in given:
        (folder / CORRECTIONS).write_bytes(given[CORRECTIONS].tobytes())
    for (stage, name), arrays in records:
        codec = codec_for(stage, name)
        if not codec:
            raise ValueError(f"no model has the file {stage!r}/{name!r}")
        if matches(stage, name, UNCHECKED) and not is_trusted:
            check_trusted(path, f"{stage}/{name}")
            is_trusted = True
        file = stages[stage].folder / name
        require(not file.exists(), "it has a file twice")  # perhaps in another letter case
        codec.unpack(arrays, file)
    stages = {name: _listed(stage) for name, stage in stages.items()}
    for stage, name in (file.split("/") for file in (*TEXT_PROCESSORS, *_READ_LATER)):
        require(stage not in stages or name in stages[stage].files, f"it lacks {name}")
    pair = parse_pair(manifest["pair"])
    require(is_plain_name(str(pair)), "its pair is malformed")  # it names the user's corrections
    return Model(folder, manifest["engine"], pair, dict(manifest["settings"]), stages)


def _new_stage(model: Path, name: str, saved: dict[str, Any]) -> BuiltStage:
    folder = model / f"{name}.{_NO_FINGERPRINT}"
    require(is_plain_name(name) and not folder.exists(), f"no model has the stage {name!r}")
    folder.mkdir()
    return BuiltStage(folder, {}, float(saved["seconds"]), dict(saved["summary"]))


def _listed(stage: BuiltStage) -> BuiltStage:
    files = {name: FileRecord.of(path) for name, path in list_files(stage.folder).items()}
    return replace(stage, files=files)


def _check_numbers(model: Model) -> None:
    """Settings and weights reach the search, which needs their usual types and finite scores."""
    usual = asdict(recipe_for(model.engine).presets["default"])
    kinds = {
        name: is_real if type(value) is float else type(value) for name, value in usual.items()
    }
    require(conforms(model.settings, kinds | {"optimism": is_weight}), "its settings are malformed")
    for name, stage in model.stages.items():
        weights = [is_weight] if name in ("selection", "rescore") else WEIGHTS
        shape = {"weights": weights, "distortion_limit": int, "shortlist": int, str: lambda _: True}
        require(conforms(stage.summary, shape), f"the summary of {name} is malformed")


def _check_calibration(model: Model) -> None:
    """It has a weight for each feature, and an offset for each of the checks' stems."""
    if stage := model.stages.get(confidence.STAGE):
        weights, offsets = confidence.Calibration.load(stage.folder / confidence.FILE)
        stems = [len(side.is_content) for side in statistics_of(model.stages, model.pair).tables]
        is_sized = len(weights) == len(confidence.Calibration.default(has_text=True).weights)
        require(is_sized and list(map(len, offsets)) in ([], stems), "its confidence is malformed")


def _check_agreement(model: Model) -> None:
    if model.engine == "moses":
        from anubad.engines import moses
        from anubad_smt.packing.agreement import check_imported

        stage = model.stages[moses.STAGE]
        check_imported(stage.folder, {moses.TABLE, moses.LIMITED_TABLE} & stage.files.keys())
    elif model.engine in ("smt", "hybrid"):
        from anubad_smt.engine import TABLE_FILE
        from anubad_smt.packing.agreement import check_trained

        folders = {name: stage.folder for name, stage in model.stages.items()}
        check_trained(folders["phrases"] / TABLE_FILE, folders)


def _with_memory(model: Model) -> Model:
    """The translation memory's index is built here from its text, so it needs no checking."""
    stages = {name: stage for name, stage in model.stages.items() if name != memory.STAGE}
    if Prepared.PAIRS_FILE in stages["prepare"].files:
        stage = _new_stage(model.folder, memory.STAGE, {"seconds": 0, "summary": {}})
        stage.summary["pairs"] = memory.write_index(model.corpus, model.pair.source, stage.folder)
        stages[memory.STAGE] = _listed(stage)
    return replace(model, stages=stages)
