"""Online adaptation: phrases learned from corrections, with no retraining."""
