import gettext

import pytest

from anubad_corpora.formats.plurals import rule_for

NUMBERS = (0, 1, 2, 5, 11, 21)


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("as", "001111"),
        ("asm", "001111"),
        ("lt", "201120"),
        ("lv", "012201"),
        ("ga", "401244"),
        ("sr", "201220"),
        ("sr_Latn", "201220"),
        ("cy", "012555"),
        ("pt_BR", "002222"),
        ("pt_PT", "202222"),
        ("ru_XX", "201220"),  # an unknown region
        ("qqq", "101111"),  # an unknown language
    ],
)
def test_each_language_has_its_rule(language, forms):
    form = gettext.c2py(rule_for(language).partition("; plural=")[2].rstrip(";"))
    assert "".join(str(form(number)) for number in NUMBERS) == forms
