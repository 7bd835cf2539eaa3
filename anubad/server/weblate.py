"""The request with which Weblate checks a LibreTranslate server before it saves its address.

Its settings form translates "test" from English to German, whatever languages the server lists,
and looks only at whether that succeeds (`validate_settings` in `weblate/machinery/base.py`).
"""

from starlette.requests import Request

from anubad.server.fields import Fields
from anubad.server.models import Models

# An empty translation is never a wrong one, as the source or another language's word would be.
SETTINGS_CHECK_ANSWER = {
    "translatedText": [""],
    "warning": "no model translates en-de; this only answers Weblate's check of its settings",
}


def is_unserved_settings_check(request: Request, fields: Fields, models: Models) -> bool:
    """Whether this is exactly that request, from Weblate, and no model can really answer it."""
    return (
        request.headers.get("user-agent", "").startswith("Weblate/")
        and [fields.get(name) for name in ("q", "source", "target")] == [["test"], "en", "de"]
        and "de" not in models.languages().get("en", ())
    )
