import pytest

from anubad.documents import Options, translate_file
from tests.documents.fakes import Reverser


@pytest.fixture
def run(tmp_path):
    """Translate text or bytes as a file with this extension, and return the same kind."""

    def run(suffix, content, translator=None, **options):
        source, output = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        output.unlink(missing_ok=True)
        translate_file(translator or Reverser(), source, output, options=Options(**options))
        return output.read_bytes().decode() if isinstance(content, str) else output.read_bytes()

    return run
