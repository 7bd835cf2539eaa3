"""Training a network: the schedule, one step, the loop and its checkpoints."""
