import errno
import threading

import pytest

from anubad.model.manifest import STAGE_RECORD, Model
from anubad.model.pipeline import open_pipeline
from anubad.model.stage import Stage
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair


def run(root, first="a", second="b"):
    """Train two stages, the first from a user's file. Return the names of those that ran."""
    ran = []

    def stage(name, text):
        def build(_, folder):
            ran.append(name)
            (folder / "text").write_text(text)
            return {"weight": 1.5}

        return build

    given = root / "given"
    given.touch()
    with open_pipeline(root / "model") as pipeline:
        build = stage("one", first.lower() + given.read_text())
        one = pipeline.build(Stage("one", build, first, files=[given]))
        pipeline.build(Stage("two", stage("two", second), second, [one]))
        pipeline.commit(pipeline.model("smt", Pair("en", "as"), {}))
    return ran


def test_a_stage_runs_when_its_settings_or_its_inputs_contents_change(tmp_path):
    assert run(tmp_path) == ["one", "two"]
    assert run(tmp_path) == []
    assert run(tmp_path, second="c") == ["two"]
    assert run(tmp_path, "A", "c") == ["one"]  # which writes the same again
    (tmp_path / "given").write_text("more")
    assert run(tmp_path, "A", "c") == ["one", "two"]


def test_a_commit_removes_old_stages_and_nothing_of_the_users(tmp_path):
    run(tmp_path)
    (tmp_path / "model" / "notes.old").mkdir()
    (litter := tmp_path / "model" / ".123.model.json").touch()
    run(tmp_path, "x", "y")
    assert not litter.exists()
    kept = [stage.folder for stage in Model.open(tmp_path / "model").stages.values()]
    folders = {path for path in (tmp_path / "model").iterdir() if path.is_dir()}
    assert folders == {*kept, tmp_path / "model" / "notes.old"}


def test_training_mends_just_what_is_damaged(tmp_path):
    run(tmp_path)
    stages = Model.open(tmp_path / "model").stages
    (stages["one"].folder / "text").write_text("z")
    assert run(tmp_path) == ["one"]
    record = stages["two"].folder / STAGE_RECORD
    record.write_text(record.read_text().replace("1.5", "9.5"))
    assert run(tmp_path) == []  # the manifest vouches for it
    (tmp_path / "model" / "model.json").write_text("{")
    assert run(tmp_path) == ["two"]
    assert Model.open(tmp_path / "model").stages["two"].summary == {"weight": 1.5}


@pytest.mark.parametrize(("name", "left"), [("table", []), ("state.x", ["state.x"])])
def test_an_interrupted_stage_keeps_its_files_only_if_it_can_resume(tmp_path, name, left):
    def interrupted(_, folder):
        (folder / name).touch()
        (folder / f".123.{name}").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), open_pipeline(tmp_path) as pipeline:
        pipeline.build(Stage("one", interrupted, None))
    with open_pipeline(tmp_path) as pipeline:
        stage = pipeline.build(
            Stage("one", lambda _, folder: {"found": [p.name for p in folder.iterdir()]}, None)
        )
    assert stage.summary["found"] == left


def test_a_second_run_is_refused_and_disturbs_nothing(tmp_path):
    with open_pipeline(tmp_path / "model") as pipeline:
        with pytest.raises(AnubadError, match="another training run"):
            run(tmp_path)
        pipeline.build(Stage("one", lambda *_: {}, None))
    assert run(tmp_path) == ["one", "two"]


def test_a_first_run_that_fails_at_once_leaves_nothing(tmp_path):
    def full(_, folder):
        (folder / "half").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with (
        pytest.raises(AnubadError, match="model: No space left"),
        open_pipeline(tmp_path / "model") as pipeline,
    ):
        pipeline.build(Stage("one", full, None))
    assert not list(tmp_path.iterdir())


def test_stages_built_together_overlap_and_keep_their_order(tmp_path):
    second_ran = threading.Event()
    first = Stage("one", lambda *_: {"overlapped": second_ran.wait(10)}, None)
    second = Stage("two", lambda *_: second_ran.set() or {}, None)
    with open_pipeline(tmp_path) as pipeline:
        pipeline.build_together([first, second], 2)
        assert list(pipeline.stages) == ["one", "two"]
        assert pipeline.stages["one"].summary == {"overlapped": True}
        with pytest.raises(ZeroDivisionError):
            pipeline.build_together([first, Stage("bad", lambda *_: 1 / 0, None)], 2)
    assert "one" in pipeline.reused and not list(tmp_path.glob("bad.*"))
