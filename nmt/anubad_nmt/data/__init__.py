"""From sentences to training examples: subwords, context and batches."""
