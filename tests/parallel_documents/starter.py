"""The starter corpus, as text to make documents of."""

from pathlib import Path

import anubad_corpora
from anubad_corpora.core.files import read_lines

FOLDER = Path(anubad_corpora.__file__).parent / "starter/en-as"
SIDES = [read_lines(FOLDER / f"train.{language}") for language in ("en", "as")]
