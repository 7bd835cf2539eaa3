"""Word order: which of two nearby source words is translated first."""
