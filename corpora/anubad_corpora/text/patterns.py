"""Regular expressions for text that is not words: numbers, links, markup and placeholders.

Each is a string for the `regex` module, to be combined and compiled where it is used. A
placeholder such as `%s` is described three times, because three questions are asked of it:

- `PLACEHOLDER`: what does the tokeniser keep whole? Trained models depend on the answer.
- `NAMED_PLACEHOLDER`, `ORDERED_PLACEHOLDER`: what in any text must come through translation
  unchanged? These cover many languages' syntax, but must not take "50% of" for `% o`.
- `anubad.documents.formats.directive_syntax`: what does a program read in a string that is known
  to be a format? There `% o` is a directive.
"""

_DIGIT_GROUP = r"(?:[.,:]\d+)"
NUMBER = rf"\d+{_DIGIT_GROUP}*"  # 7, 3.14, 1,00,000, 10:30
COMPOUND_NUMBER = rf"\d+{_DIGIT_GROUP}+"  # the same, but for a plain run of digits
# 2024-01-26, 10–12, 3/4, -5. The groups are atomic so that a long number takes linear time.
RANGE_OR_SIGNED_NUMBER = (
    rf"(?<!\d[.,:]?)(?>{NUMBER})(?:[-–/](?>{NUMBER}))+|(?<![^\s(])[-−+]{NUMBER}"
)

_URL_REST = r"[^\s<>\"]*[^\s<>\"'.,;:!?)\]’”।]"  # punctuation at its end is the sentence's
_DOMAIN = r"(?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|edu|gov|io|(?:ac|co|gov|nic)\.in)\b(?!\.\w)"
_CLOSING_BRACKET = r"(?<=/[^()\s]*\([^()\s]*)\)"  # of one that the path opened: /wiki/Tea_(drink)
URL = rf"(?:[a-z]{{3,8}}://|www\.){_URL_REST}"
ADDRESS = r"\w[\w.+-]{0,63}@\w[\w-]{0,62}(?:\.[\w-]+)+"  # of e-mail
# A URL in any letter case, a bare domain with any path, or an e-mail address.
LINK = (
    rf"(?:(?i:{URL})|(?<![\w.@-]){_DOMAIN}(?!@)(?:/{_URL_REST})?)(?:{_CLOSING_BRACKET})?"
    rf"|(?<![\w.+-])(?:mailto:)?{ADDRESS}"
)

_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>"']+)"""
ENTITY = r"&#?\w{1,16};"  # &amp; &#160;
TAG = rf"</?[A-Za-z][\w:-]{{0,31}}(?:{_ATTRIBUTE}){{0,20}} ?/?>"

_ARGUMENT = r"(?:\d+\$|\(\w+\))"  # which value printf is to take: %2$s, %(name)s
_TYPE = "[a-zA-Z@]"
_CONVERSION = rf"[-+#0']{{0,2}}(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLzjt])?{_TYPE}"
PLACEHOLDER = (
    rf"(?<!\d)%{_ARGUMENT}?[-+#0]?\d*(?:\.\d+)?(?:ll|l|h|z)?{_TYPE}(?![a-z])"
    r"|\$?\{[\w$.:!-]{0,64}\}"
)
# These say which value they take, so a translation may put them in any order.
NAMED_PLACEHOLDER = (
    r"%(?:[A-Za-z_]\w{2,63}|\d\d?)%(?![\w%])|%[A-Z][A-Z0-9_]{2,}"  # %PATH%, %PRODUCTNAME
    rf"|%{_ARGUMENT}{_CONVERSION}|(?<!\d)%\d\d?(?![\w$]|\.\d)"  # %2$s, %1
    r"|\$\(\w+\)|\$[A-Za-z_]\w*\$?|\$[1-9](?![.,]?\d)"  # $(name), $name, $1
    r"|\{\{[^{}]{1,80}\}\}|[$%#]?\{(?:[^\s{}:!][^\s{}]{0,80}| [^\s{}]{1,80} )\}"  # {{a}}, ${a}
    r"|%L\d\d?|%<\w{1,40}>[a-z]\b|%\[\d\][a-z]"  # Qt's %L1, Ruby's %<name>s, Go's %[1]d
    r"|\{ ?[\w.]{1,40}, ?(?:number|date|time|spellout|ordinal|duration|choice)\b[^{}]{0,200}\}"
    r"|\{ ?(?:[$\"-]|[A-Z]+\()[^{}]{1,200}\}"  # Fluent's { $name }
)
# These take their values in turn.
ORDERED_PLACEHOLDER = (
    r"(?<!\d)%(?:[a-z][a-z_]{2,63}|\d{0,2}<PRI\w{1,12}>|,(?:\.\d)?[df]\b)"  # %title, %,d
    rf"|(?<!\d)%{_CONVERSION}|%[sSd](?![\w'’])"  # after a digit, most are percentages
    r"|\{(?:[:!][^\s{}]{1,20})?\}"  # {}, {:.2f}
)
