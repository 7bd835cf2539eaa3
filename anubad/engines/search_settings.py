"""Changing how a trained model searches, for one run: `translate --set`."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from anubad.engines import recipe_for
from anubad.model.manifest import Model
from anubad.model.settings import change
from anubad_corpora.core.errors import AnubadError


def with_search(model: Model, changes: Mapping[str, Any]) -> Model:
    """The same model with other search settings. Its folder is left as it is."""
    if not changes:
        return model
    recipe = recipe_for(model.engine)
    allowed = recipe.search_settings
    for name in changes:
        if name.replace("-", "_") not in allowed:
            raise AnubadError(f"cannot set '{name}' when translating; only {', '.join(allowed)}")
    settings = replace(recipe.presets["default"], **model.settings)
    return replace(model, settings=asdict(change(settings, changes)))
