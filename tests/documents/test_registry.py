"""The registry of formats, which is the one place that lists them."""

import inspect
import subprocess
import sys

import pytest

from anubad.documents.formats import BY_EXTENSION, FORMATS


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_a_format_has_its_extensions_to_itself_and_a_module(format):
    for extension in format.extensions:
        assert extension == "." + extension[1:].lower()
        assert BY_EXTENSION[extension] is format
    signature = inspect.signature(format.load().translate, eval_str=True)
    assert list(signature.parameters) == ["data", "job"]
    assert signature.return_annotation is bytes


def test_help_lists_the_formats_without_importing_them():
    script = (
        "import sys; from anubad.cli import main; main(standalone_mode=False); "
        "print([name for name in sys.modules if name.startswith('anubad.documents.')])"
    )
    command = [sys.executable, "-c", script, "translate", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "|".join(format.name for format in FORMATS) in shown
    assert shown.endswith("['anubad.documents.formats']\n")
