"""What the readers raise that a caller may want to answer. It imports none of them."""

from anubad_corpora.core.errors import AnubadError


class UnclearColumnsError(AnubadError):
    """The table does not say which columns to use, or lacks one of them."""
