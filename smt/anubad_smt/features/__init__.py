"""The features of the log-linear model (Koehn 2010, section 5.3)."""
