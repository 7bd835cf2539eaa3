"""Looking inside a model. Each view is a list of blocks, shown in a terminal or as a page."""
