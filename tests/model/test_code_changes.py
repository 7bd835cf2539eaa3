"""An edit to the code reruns the stages that depend on it, and no others."""

import ast

import pytest

from anubad.model.pipeline import Pipeline
from anubad_corpora.core import source_code
from anubad_corpora.core.source_code import PACKAGES, digest_modules
from tests.models import train


def forget_imports():
    source_code._imports.cache_clear()
    source_code._index.cache_clear()


@pytest.fixture
def edit(monkeypatch):
    """Add text to the module that defines something, for the digests' eyes only."""

    def append(module, text="EDITED = 1"):
        read = source_code._source
        monkeypatch.setattr(
            source_code, "_source", lambda name: read(name) + f"\n{text}\n" * (name == module)
        )
        forget_imports()

    yield append
    forget_imports()


def test_the_quick_scan_finds_every_import_that_a_parser_does():
    for module in (name for package in PACKAGES for name in source_code._members(package)):
        parsed = set()
        for node in ast.walk(ast.parse(source_code._source(module))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, module
                parsed |= {source_code._home(node.module, alias.name) for alias in node.names}
            elif isinstance(node, ast.Import):
                parsed |= {alias.name for alias in node.names}
        assert set(filter(source_code._path, parsed)) <= set(source_code._imports(module)), module


def test_a_digest_follows_a_re_export_that_a_function_imports(edit):
    def digest():
        return digest_modules(["anubad_corpora.core.errors"])

    edit("anubad_nmt", "from anubad_smt.align.hmm import BUCKETS")
    edit(
        "anubad_corpora.core.errors", "def late():\n    from anubad_nmt import (\n BUCKETS as B,\n)"
    )
    before = digest()
    edit("anubad.server")
    assert digest() == before
    edit("anubad_smt.align.hmm")
    assert digest() != before


def test_only_the_stages_that_use_the_edited_code_run_again(
    toy_corpus, tmp_path, edit, monkeypatch
):
    pytest.importorskip("torch")
    pipelines, commit = [], Pipeline.commit
    monkeypatch.setattr(Pipeline, "commit", lambda p, m: pipelines.append(p) or commit(p, m))

    def rerun_after(module):
        edit(module)
        train("hybrid", toy_corpus, tmp_path)
        return set(pipelines[-1].stages) - pipelines[-1].reused

    networks = {"guided"}
    assert networks < rerun_after(None)
    assert rerun_after("anubad.server.page") == set()
    assert rerun_after("anubad_corpora.formats.tmx") & {"prepare", *networks} == {"prepare"}
    ran = rerun_after("anubad_smt.align.hmm")
    assert "align" in ran and not ran & {"prepare", "lm", "subwords", *networks}
    ran = rerun_after("anubad_smt.lm.estimate")
    assert "lm" in ran and not ran & {"align", "phrases", *networks}
    ran = rerun_after("anubad_nmt.network.layers")
    assert networks < ran and not ran & {"align", "phrases", "lm", "tune"}
