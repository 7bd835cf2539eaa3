"""The one kind of error that users are meant to see."""

import importlib
from types import ModuleType


class AnubadError(Exception):
    """Bad input or a bad request. The message names the cause and, where it can, the fix."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of our extras, or say which one to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise AnubadError(
            f'this needs {error.name}: in Anubad\'s folder, run pip install ".[{extra}]"'
        ) from error
