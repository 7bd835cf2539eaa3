"""Finding the phrase-based engine of a model that has one."""

from typing import TYPE_CHECKING, Any

from anubad.translator import Translator

if TYPE_CHECKING:
    from anubad_smt.engine import PhraseEngine

TABLE_SCORES = ("p(s|t)", "lex(s|t)", "p(t|s)", "lex(t|s)")  # a table may have more, or fewer


def phrase_engine(translator: Translator) -> "PhraseEngine | None":
    # Not `isinstance`, which would load numba for a neural model.
    engine: Any = getattr(translator.engine, "phrase_engine", translator.engine)
    return engine if hasattr(engine, "derive") else None
