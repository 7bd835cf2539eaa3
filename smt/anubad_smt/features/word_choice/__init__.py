"""Word choice: which translation of a word suits its neighbours, and whether it needs one."""
