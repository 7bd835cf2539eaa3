"""Context-aware neural translation (Mino, Ito, Goto, Yamada and Tokunaga, COLING 2020).

The network is in `layers` and `model`, the paper's use of context in `context`, learning in
`learner` and `trainer`, and translation in `search`, `documents` and `engine`. `stages` holds
the steps that a recipe calls. Importing this package, or `settings`, does not import torch.
"""
