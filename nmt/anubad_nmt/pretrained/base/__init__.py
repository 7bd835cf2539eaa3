"""The published model that training starts from: its files, its family and its languages."""
