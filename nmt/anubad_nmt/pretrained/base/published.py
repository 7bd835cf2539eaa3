"""A published model, read with transformers. No code that comes with a model is ever run.

The classes come from `families`, whatever the model's files name. Many models are published only
as `pytorch_model.bin`, which is read by torch's `weights_only` loader: that builds tensors, and
refuses a file that asks for anything else.
"""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from huggingface_hub import metadata_load

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair, language_name
from anubad_corpora.text.processor import TextProcessor
from anubad_nmt.pretrained.base.families import (
    Described,
    MissingPairError,
    find_family,
    language_symbols,
)
from anubad_nmt.pretrained.base.files import ModelFiles
from anubad_nmt.pretrained.subwords import Codec, Prompt

_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_POSITIONS = 512  # where a network sets no limit
_UNUSED = "<unused "
# Through keys like these, a configuration can ask transformers to fetch or import something.
_LOADS_CODE = ("_", "auto_map", "custom_", "quantization_", "transformers_weights", "attn_impl")


class PublishedModel:
    """A model that translates `pair`. Making one reads its small files, and not its weights."""

    def __init__(self, files: ModelFiles, pair: Pair) -> None:
        self.files, folder = files, files.folder
        files.fetch(files.description)
        with self._reading():
            stated = json.loads((folder / "config.json").read_bytes())
            if not (family := find_family(stated, files.description)):
                raise AnubadError(
                    f"{files.name} is a {stated.get('model_type')} model; the pretrained engine "
                    "takes Marian, NLLB, M2M-100, T5 and MADLAD-400"
                )
            if not stated.get("share_encoder_decoder_embeddings", True):
                raise AnubadError(f"{files.name} has two vocabularies, which CTranslate2 lacks")
            self.family, self._class = family, getattr(transformers, family.network_class)
            self._subword_files = self._find_subword_files()
            safe = {key: value for key, value in stated.items() if not key.startswith(_LOADS_CODE)}
            self._config = self._class.config_class.from_dict(safe)
            tokenizer_class = getattr(transformers, family.tokenizer_class)
            self.tokenizer = tokenizer_class.from_pretrained(folder, config=self._config, **_LOCAL)
            # Some networks have more rows than their tokenizer has subwords.
            named = self.tokenizer.convert_ids_to_tokens(range(self._config.vocab_size))
            self.vocabulary = _distinct(named)
            card = metadata_load(folder / "README.md") if "README.md" in files.description else {}
            self.licence = str((card or {}).get("license") or "not stated")
            described = Described(self._config, self.tokenizer, self.vocabulary, card or {})
            self.prompt = self._prompt(described, pair)

    def codec(self, processors: tuple[TextProcessor, TextProcessor]) -> Codec:
        """The way between these processors' tokens and the model's subwords."""
        with self._reading():
            return Codec(self.files.folder, self.prompt, self.vocabulary, processors)

    def load_network(self) -> Any:
        """The network in float32, with every weight frozen."""
        with self._reading():
            network, report = self._class.from_pretrained(
                self.files.folder,
                config=self._config,
                dtype=torch.float32,
                attn_implementation="eager",
                weights_only=True,
                output_loading_info=True,
                **_LOCAL,
            )
        if missing := sorted(report["missing_keys"]):
            raise AnubadError(f"cannot read {self.files.name}: its weights lack {missing[0]}")
        return network.requires_grad_(False)

    def _find_subword_files(self) -> list[str]:
        """SentencePiece's own files, or else the one that transformers saves in their place."""
        present = self.files.description
        for name in self.family.subword_files:
            if name not in present and "tokenizer.json" not in present:
                raise AnubadError(f"{self.files.name} has no {name}")
        return [n if n in present else "tokenizer.json" for n in self.family.subword_files]

    def _prompt(self, described: Described, pair: Pair) -> Prompt:
        try:
            prefixes = self.family.prefixes(described, pair)
        except MissingPairError as error:
            source, target = map(language_name, pair)
            raise AnubadError(
                f"{self.files.name} does not translate {source} to {target}: {error}; "
                "choose another model with --from"
            ) from None
        reserved = {*self.tokenizer.all_special_tokens, *language_symbols(self.vocabulary)}
        reserved.update(piece for piece in self.vocabulary if piece.startswith(_UNUSED))
        positions = getattr(self._config, "max_position_embeddings", _POSITIONS)
        end = self.tokenizer.eos_token
        return Prompt(*prefixes, end, sorted(reserved), self._subword_files, positions)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Read quietly. The libraries raise errors of every class for a damaged file."""
        log = transformers.logging
        verbosity, has_bar = log.get_verbosity(), log.is_progress_bar_enabled()
        log.set_verbosity_error()
        log.disable_progress_bar()
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except (AnubadError, MemoryError):
            raise
        except UnpicklingError as error:
            raise AnubadError(
                f"cannot read {self.files.name}: its weights are damaged, or are not only tensors"
            ) from error
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise AnubadError(f"cannot read the model in {self.files.folder}: {reason}") from error
        finally:
            log.set_verbosity(verbosity)
            if has_bar:
                log.enable_progress_bar()


def _distinct(pieces: list[str | None]) -> list[str]:
    """The subwords by number, with a name of its own for each row that has none."""
    first = {piece: number for number, piece in reversed(list(enumerate(pieces)))}
    return [
        piece if piece and first[piece] == number else f"{_UNUSED}{number}>"
        for number, piece in enumerate(pieces)
    ]
