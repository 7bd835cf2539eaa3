import os

import pytest

from anubad_corpora.core import files


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_replacement_is_never_more_public_than_the_file(tmp_path, monkeypatch, mode):
    path, xopen, modes = tmp_path / "private.tsv", files.xopen, []

    def watched(partial, *arguments, **options):
        file = xopen(partial, *arguments, **options)
        modes.append(partial.stat().st_mode & 0o777)
        return file

    path.touch()
    path.chmod(mode)
    monkeypatch.setattr(files, "xopen", watched)
    files.write_lines(path, ["secret"])
    assert modes == [0o600]
    assert path.stat().st_mode & 0o777 == mode and path.read_text() == "secret\n"
