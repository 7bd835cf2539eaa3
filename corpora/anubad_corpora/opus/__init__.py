"""Public corpora from OPUS (Tiedemann 2012)."""
