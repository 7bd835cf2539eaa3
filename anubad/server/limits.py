"""How much the server takes on. docs/limits.md states the same figures."""

TEXT_BYTES = 2_000_000  # a request without a file
FILE_BYTES = 20_000_000
TRACED_CHARACTERS = 20_000  # a row of the page, or with alternatives, which cost much more
ALTERNATIVES = 10
ROWS = 50_000  # of a text or file on the page

SHORT_CHARACTERS = 2_000  # a request up to this size never waits behind a longer one
SHORT_QUEUE = 256  # for each model, those in progress included
LONG_QUEUE = 16

STALL_SECONDS = 20
STALL_BYTES = 1_000  # a client that sends and reads less in that time has stalled

DOWNLOAD_SECONDS = 30 * 60
DOWNLOAD_BYTES = 200_000_000  # all the translated files that are waiting
