from anubad_corpora.text.languages import language_name


def test_a_language_is_named_in_english():
    names = [language_name(code) for code in ("asm", "pt_BR", "lt", "qqq")]
    assert names == ["Assamese", "Portuguese (BR)", "Lithuanian", "qqq"]
