import gzip
import random

import psutil
import pytest

from anubad.model import memory_limit
from anubad_corpora.core.errors import AnubadError


def test_words_are_estimated_from_the_start_of_a_file(tmp_path):
    rng = random.Random(0)
    text = " ".join(f"w{rng.randrange(5000)}" for _ in range(50_000)).encode() + b"\n"
    (tmp_path / "plain").write_bytes(text * 60)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(text * 60, 1))
    (tmp_path / "short.gz").write_bytes(gzip.compress(b"a b\nc\n"))
    (tmp_path / "empty").touch()
    assert memory_limit.estimate_words(tmp_path / "plain") == pytest.approx(3e6, rel=0.01)
    assert memory_limit.estimate_words(tmp_path / "packed.gz") == pytest.approx(3e6, rel=0.15)
    assert memory_limit.estimate_words(tmp_path / "short.gz") == 3
    assert memory_limit.estimate_words(tmp_path / "empty") == 0


def test_work_is_refused_only_past_the_limit(tmp_path, monkeypatch):
    (text := tmp_path / "text").write_bytes(b"a " * 1_000_000)
    needed = memory_limit.PHRASE_BASED.estimate(1_000_000) / memory_limit.GB
    monkeypatch.setenv(memory_limit.SETTING, str(needed * 1.01))
    memory_limit.check_memory(memory_limit.PHRASE_BASED, [text])
    with pytest.raises(AnubadError, match=r"needs about [\d.]+ GB of memory for 2,000,000 words"):
        memory_limit.check_memory(memory_limit.PHRASE_BASED, [text, text])
    with pytest.raises(AnubadError, match="11,000,000 words"):
        memory_limit.check_memory(memory_limit.PHRASE_BASED, [text], mono=[text] * 10)
    monkeypatch.setenv(memory_limit.SETTING, "lots")
    with pytest.raises(AnubadError, match="number of gigabytes"):
        memory_limit.check_memory(memory_limit.PHRASE_BASED, [text])


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/jobs/7", "jobs/memory.max"), ("4:memory:/docker/f3", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, membership, file):
    monkeypatch.delenv(memory_limit.SETTING, raising=False)
    monkeypatch.setattr(memory_limit, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory_limit, "_MEMBERSHIP", tmp_path / "membership")
    (tmp_path / "membership").write_text(f"1:cpu:/\n{membership}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("max\n")
    assert 5e8 < memory_limit.memory_limit() <= psutil.virtual_memory().total
    (tmp_path / file).write_text("500000000\n")
    assert memory_limit.memory_limit() == 5e8
