"""Fine-tuning a published model through low-rank adapters."""
