"""`POST /matches`: a sentence's closest pairs in the translation memory, with no translating."""

from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from anubad.server.fields import read_fields
from anubad.server.libretranslate import check_traceable
from anubad.server.models import current_models
from anubad.server.parts import describe_matches

_USUAL, _MOST = 5, 20


async def matches(request: Request) -> Response:
    """List the matches of `q`, best first."""
    fields, models = await read_fields(request), await current_models(request)
    text, limit = fields.text("q"), fields.count("limit", _MOST) or _USUAL
    check_traceable([text])
    source, target = (models.language(fields.text(side)) for side in ("source", "target"))
    served = models.between(source, target, fields.text("model", ""))[0]
    found = await served.queue_for([text]).run(partial(served.translator.matches, text, limit))
    return JSONResponse({"matches": describe_matches(text, found)})


ROUTES = [Route("/matches", matches, methods=["POST"])]
