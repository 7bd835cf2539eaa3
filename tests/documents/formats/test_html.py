import codecs

import pytest
from lxml import html

from anubad.documents import translate_html
from tests.documents.fakes import Reverser, Saying


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("<P class=x>a <B>b c</B> d.", "<P class=x>D <B>C B</B> A."),
        ("<td>a b</td>\n<td>c d<br>e f</td>", "<td>B A</td>\n<td>D C<br>F E</td>"),
        ('a <a href="?x=1&y=>" title="b c">d</a>', '<a href="?x=1&y=>" title="C B">D</a> A'),
        ("a <code>x <i>y</i></code> b", "B <code>x <i>y</i></code> A"),
        ("<script>a<b; '<p>x'</script>a b", "<script>a<b; '<p>x'</script>B A"),
        ("<pre>a b</pre><!-- c d --><style>p {}</style>",) * 2,
        ('<p translate="no">a b<p>a b', '<p translate="no">a b<p>B A'),
        ("<ul><li class=notranslate>a b</ul>a b", "<ul><li class=notranslate>a b</ul>B A"),
        ("a <i lang=fr>la vie</i>", "<i lang=fr>la vie</i> A"),
        ("&nbsp;a &lt; b &copy; c", "&nbsp;C &copy; B &lt; A"),
        ("<a href=/>a b</a> | <a>c d</a>", "<a href=/>B A</a> | <a>D C</a>"),
        ("<img alt=tree src=a> a <img> b", '<img alt="TREE" src=a> B <img> A'),
        ("<input type=submit value='a b'>", "<input type=submit value='B A'>"),
        ("<input name=q value='a b'>",) * 2,
        ("{% if x %}a {{ x.y }}{% endif %}", "{% if x %}{{ x.y }} A{% endif %}"),
        ('a b<a href="open', 'B A<a href="open'),
    ],
)
def test_only_the_text_changes(source, target):
    assert translate_html(Reverser(), [source]) == [target]


def test_translations_stay_text():
    words = ['"><script>', "&amp;", "'onload='x"]
    [page] = translate_html(Saying(*words), ["<p title='a b c'>a b c<img alt=\"a b c\"></p>"])
    tree = html.fromstring(page)
    assert [(e.tag, e.keys()) for e in tree.iter()] == [("p", ["title"]), ("img", ["alt"])]
    assert tree.text == tree.get("title") == tree[0].get("alt") == " ".join(words)


def test_a_page_states_its_new_language_and_encoding(run):
    assert run("html", "<html lang=en><head></head>a b") == (
        '<html lang="as"><head><meta charset="utf-8"/></head>B A'
    )
    old = "<meta charset=ISO-8859-1>café – b".encode("cp1252")
    assert run("html", old).decode() == "<meta charset=utf-8>B – CAFÉ"
    assert run("html", codecs.BOM_UTF8 + b"<head>a b") == codecs.BOM_UTF8 + b"<head>B A"
