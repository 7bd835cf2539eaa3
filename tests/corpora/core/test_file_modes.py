import os
from pathlib import Path

import pytest

from anubad_corpora.core import files


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_replacement_is_never_more_public_than_the_file(tmp_path, monkeypatch, mode):
    path, chmod, modes = tmp_path / "private.tsv", Path.chmod, []

    def watched(partial, new_mode):
        modes.append(partial.stat().st_mode & 0o777)
        chmod(partial, new_mode)

    path.touch()
    path.chmod(mode)
    monkeypatch.setattr(Path, "chmod", watched)
    files.write_lines(path, ["secret"])
    assert modes == [0o600]
    assert path.stat().st_mode & 0o777 == mode and path.read_text() == "secret\n"
