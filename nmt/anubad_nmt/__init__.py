"""Context-aware neural translation (Mino, Ito, Goto, Yamada and Tokunaga, COLING 2020).

`data` makes examples from sentences and their context, `network` is the Transformer, `training`
trains it and `search` decodes with it. `stages` holds the steps of a training run, and `engine` is
how a trained model is used. Importing this package, or `settings`, does not import torch.
"""
