"""`anubad serve`: LibreTranslate's API and a page, over one or more models."""
