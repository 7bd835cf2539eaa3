"""The phrase-based engine's files in their packed form, and the checks that unpacking makes."""
