"""What a trained network needs besides its weights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkConfig:
    """A network's shape and its use of context. It is stored in the header of the weights' file."""

    vocabulary: int
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    position_bias: bool = False
    lexical_prior: bool = False

    side: str = "none"  # the language of the context: "none", "source" or "target"
    architecture: str = "multi-encoder"
    context_layers: int = 1
    context_length: int = 48
    reads_draft: bool = False  # a hybrid's network, which revises another engine's translation

    longest_source: int = 100  # subwords; training saw nothing longer
    length_ratio: float = 1.0  # target subwords for each source subword in training

    @property
    def has_pointer(self) -> bool:
        """Whether the network reads a guide in every decoder layer, and can copy from it."""
        return self.reads_draft or (self.side != "none" and self.architecture == "pointer")

    @property
    def has_context_encoder(self) -> bool:
        """Whether the context is encoded apart from the source."""
        return self.has_pointer or (self.side != "none" and self.architecture == "multi-encoder")

    @property
    def translates_context(self) -> bool:
        """2-to-2: the output is the previous sentence's translation, a break, then this one's."""
        return self.side != "none" and self.architecture == "concat-2to2"
