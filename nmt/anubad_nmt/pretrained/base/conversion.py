"""Converting a network of transformers for CTranslate2, with its weights as 8-bit integers."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.converters import transformers as loaders

from anubad_nmt.pretrained.base.published import PublishedModel


def convert(model: PublishedModel, network: Any, folder: Path) -> None:
    """Write all that translating needs into `folder`. This overwrites the network's weights."""
    loader = getattr(loaders, model.family.converter_class)()
    specification = loader.get_model_spec(network)
    loader.set_config(specification.config, network, model.tokenizer)
    # Marian's last row is its padding, which the loader removes.
    rows = len(specification.decoder.embeddings.weight)
    loader.set_vocabulary(specification, model.vocabulary[:rows])
    # The attention that `links` reads: a quarter of the way up the decoder, over all its heads.
    specification.decoder.alignment_layer = np.int16(len(specification.decoder.layer) // 4)
    specification.decoder.alignment_heads = np.int16(0)
    specification.validate()
    specification.optimize("int8")
    specification.save(str(folder))
    for name in set(model.prompt.subword_files):
        shutil.copyfile(model.files.folder / name, folder / name)
    model.prompt.save(folder)
