"""Takes secrets and home folders out of text, before it is recorded or shown.

This runs for every failure, and most hold no secret. So each rule has cheap clues, and its expression is compiled only
when one of them occurs. Redacting a text twice changes nothing more.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

#: One plain word, so that a signature's `\w+` or `\S+` fits it wherever it fitted the secret.
REDACTED = "REDACTED"
#: Stands for a home folder and the folders in it. The last name of a path is kept.
HOME = "~/.../"

#: A shorter value would turn up in innocent text.
_SHORTEST_SECRET = 6
#: So many characters of a secret count as a leak, where a test runner has abridged the rest.
_SHORTEST_PART = 4
_ABRIDGED = r"(\.\.\.|\[\d+ chars\])"

_SECRET_VARIABLE = r"""(?ix)
    (?:^|_) (?:key|pass|pwd(?<!^pwd)|pat|auth|authorization|cookie|dsn|webhook|credentials?|creds) (?:_|$)
  | (?:token|secrets?|password|passwd|passphrase|apikey|accesskey) (?:_|\d*$)
"""
#: Such a variable says where a secret is or how it is used.
_ABOUT_A_SECRET = r"(?i)_(?:file|path|dir|sock|name|type|mode|method|limit|length|size|count|enabled?|list)$"

#: The end of a name whose value is a secret, in an option, an assignment or a mapping.
_LABEL = (
    r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private|account|license)[-_]?key"
    r"|(?<=[?&])sig|(?<=amz-)signature)"
)
_LABEL_CLUES = ("passw", "passphrase", "secret", "token", "key", "sig")
#: `token` and `secret` are everyday words in a parser's or a model's errors, so a value must also look made up.
_MADE_UP = r"(?=[^\s'\"]*(?:\d|(?-i:[a-z][A-Z].*[a-z][A-Z])))[\w+/=.~-]{8,}"

_TOKEN_SHAPES = r"""(?x)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:
    gh[pousr]_[A-Za-z0-9]{16,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt|cbt)-[\w-]{16,}
  | hf_(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{15,}
  | sk-(?=[\w-]*[A-Z0-9])[\w-]{16,} | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}
  | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | ya29\.[\w-]{20,} | LTAI[A-Za-z0-9]{12,}
  | xox[abeprs]-[\w-]{10,} | pypi-AgE[\w-]{20,} | npm_[A-Za-z0-9]{36} | (?:nvapi-|dckr_pat_)[\w-]{20,}
  | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
)"""
_TOKEN_CLUES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "glrt-", "gldt-", "glptt-", "glcbt-", "hf_", "sk-"),
    *("k_live_", "k_test_", "akia", "asia", "aiza", "ya29.", "ltai", "xox", "pypi-", "npm_", "nvapi-", "eyj"),
)

_HOMES = r"(?:(?:/var|/export|/usr|/data\d*|/mnt/\w+)?/home\d?|/Users|[A-Za-z]:[\\/]+Users)[\\/]+"
#: A path starts a word, or follows a compiler's option or `file://`. In `https://host/home/x` there is none.
_PATH_START = r"(?:(?<![\w.~/\\-])|(?<=-[IL])|(?<=file://))"
_NAME = r"[^\s\\/'\"`:;,()<>\[\]]+"
#: A folder's name may hold spaces, if each later word starts with a capital or a digit. Prose seldom does.
_FOLDER = rf"{_NAME}(?: (?=[A-Z0-9]){_NAME}){{0,3}}[\\/]+"
_QUOTED_FOLDER = r"[^\n\\/'\":]{1,100}[\\/]+"


class _Rule(NamedTuple):
    kind: str
    #: The expression can match only if one of these is in the lower-case text.
    clues: tuple[str, ...]
    #: What its group `keep` matches stays, in front of the replacement.
    expression: str
    replacement: str = REDACTED

    def apply(self, text: str) -> str:
        return re.sub(self.expression, lambda found: (found.groupdict().get("keep") or "") + self.replacement, text)


_QUERY = _Rule(
    "a URL's query",
    ("://", "url: /"),  # urllib3 names the host and the rest of a URL apart.
    r"(?P<keep>(?:\w://|url: /)[^\s?#'\"<>]{0,1000}(?:\?|#(?=\w+=)))[^\s'\"<>)]*[^\s'\"<>).,:;]",
)
_SECRET_RULES = (
    _Rule(
        "a private key",
        ("private key",),
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
    ),
    _Rule("credentials in a URL", ("://",), r"(?P<keep>\w://)[^\s/'\"]{1,1000}(?=@[\w\[])"),
    _QUERY,
    _Rule(
        "an authorization header",
        ("authorization", "cookie"),
        r"(?i)(?P<keep>\b(?:authorization|cookie)['\"]?(?:: ?|=|(?<=['\"]), (?=b?['\"]))(?:b?['\"])?)"
        r"(?:(?:basic|bearer|token|digest|negotiate|aws4-[\w-]+) [^\n'\"]+"
        r"|(?=[^\s'\"]*[\d=])[^\s'\"]{8,}(?:(?<=;) \S+=[^\s'\"]*)*)",
    ),
    _Rule("a bearer token", ("bearer ",), rf"(?i)(?P<keep>\bbearer ){_MADE_UP}"),
    _Rule("a token", _TOKEN_CLUES, _TOKEN_SHAPES),
    _Rule(
        "a secret on a command line",
        _LABEL_CLUES,
        rf"(?i)(?P<keep>(?<![\w-])--?[\w-]{{0,30}}{_LABEL}(?:=|['\"], ['\"]| +['\"]?))"
        rf"(?!-)[^\s'\"]{{{_SHORTEST_SECRET},}}",
    ),
    _Rule(
        "a password on a command line",
        ("curl",),
        r"(?P<keep>(?<![\w-])(?:-u|--user)(?:['\"], ['\"]| +['\"]?))[^\s'\":]+:[^\s'\"]+",
    ),
    _Rule(
        "a password",
        ("passw",),
        r"(?i)(?P<keep>passw(?:or)?d(?:['\"]?(?:: | = |=)['\"]|=))[^\s'\"]{4,}",
    ),
    _Rule("a labelled secret", _LABEL_CLUES, rf"(?i)(?P<keep>{_LABEL}['\"]?(?:: ?| = |=)['\"]?){_MADE_UP}"),
)

_HOME_CLUES = ("/home", "users", "/root/")
_HOME_RULES = (
    _Rule("a home folder", _HOME_CLUES, rf"(?<=['\"]){_HOMES}(?:{_QUOTED_FOLDER})+(?=[^\n\\/'\":]*['\"])", HOME),
    _Rule("a home folder", _HOME_CLUES, rf"{_PATH_START}(?:{_HOMES}(?:{_FOLDER})+|/root/(?:{_FOLDER})*)", HOME),
    _Rule("a home folder", _HOME_CLUES, rf"(?<=['\"]){_HOMES}[^\n\\/'\":]{{1,40}}(?=['\"])", "~"),
    _Rule("a home folder", _HOME_CLUES, rf"{_PATH_START}{_HOMES}{_NAME}", "~"),
)


def redact(text: str) -> str:
    """The text without secrets, home folders or lone surrogates, which no file or pipe can take."""
    if not text.isascii():
        text = text.encode(errors="backslashreplace").decode()
    for secret in _secret_values():
        text = _without_value(text, secret)
    return _without_shapes(text, os.environ.get("HOME", ""))


def find_secret(text: str) -> str | None:
    """What kind of secret the text holds, in words that don't give it away.

    People write URLs with harmless queries, and everyday words that a variable may also hold. Neither counts here.
    """
    if any(secret in text and not secret.isalpha() for secret in _secret_values()):
        return "the value of a secret environment variable"
    for rule in _rules_for(text, _SECRET_RULES):
        if rule is not _QUERY and any(REDACTED not in found[0] for found in re.finditer(rule.expression, text)):
            return rule.kind
    return None


def is_secret_name(variable: str) -> bool:
    """Whether an environment variable's name suggests that its value is a secret."""
    return bool(re.search(_SECRET_VARIABLE, variable)) and not re.search(_ABOUT_A_SECRET, variable)


def _rules_for(text: str, rules: tuple[_Rule, ...]) -> Iterator[_Rule]:
    lower = text.lower()
    for rule in rules:
        if any(map(lower.__contains__, rule.clues)):
            yield rule


@lru_cache(maxsize=256)
def _without_shapes(text: str, home: str) -> str:
    for rule in _rules_for(text, _SECRET_RULES + _HOME_RULES):
        text = rule.apply(text)
    # This user's own home may be anywhere. One like `/` or `/tmp` is nobody's.
    if home.rstrip("/").count("/") > 1 and home in text:
        text = re.sub(rf"{_PATH_START}{re.escape(home.rstrip('/'))}/(?:{_FOLDER})*", HOME, text)
    return text


def _secret_values() -> list[str]:
    """The values of this process's secret-looking variables, longest first. A test may have set one just now."""
    values = [os.environ.get(name, "").strip() for name in _secret_names(tuple(os.environ))]
    secrets = [value for value in values if len(value) >= _SHORTEST_SECRET and value not in REDACTED]
    return sorted(secrets, key=len, reverse=True)


@lru_cache(maxsize=8)
def _secret_names(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if is_secret_name(name)]


def _without_value(text: str, secret: str) -> str:
    for spelling in _spellings(secret):
        text = text.replace(spelling, REDACTED)
    if secret[:_SHORTEST_PART] in text or secret[-_SHORTEST_PART:] in text:
        text = _without_abridged(text, secret)
    return text


@lru_cache(maxsize=256)
def _spellings(secret: str) -> tuple[str, ...]:
    """The secret as it is, in a `repr`, in a URL, and line by line as a diff shows it."""
    from urllib.parse import quote

    long_lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= 20]
    in_url = quote(secret, safe="", errors="replace")
    return tuple(dict.fromkeys([secret, repr(secret)[1:-1], in_url, *long_lines]))


def _without_abridged(text: str, secret: str) -> str:
    """pytest and unittest cut the middle out of a long value, which leaves its two ends beside their mark."""
    pieces = re.split(_ABRIDGED, text)
    lengths = range(min(len(secret), 300), _SHORTEST_PART - 1, -1)
    for mark in range(1, len(pieces), 2):
        before, after = pieces[mark - 1], pieces[mark + 1]
        if length := next((n for n in lengths if before.endswith(secret[:n])), 0):
            pieces[mark - 1] = before[:-length] + REDACTED
        if length := next((n for n in lengths if after.startswith(secret[-n:])), 0):
            pieces[mark + 1] = REDACTED + after[length:]
    return re.sub(rf"{REDACTED}{_ABRIDGED}{REDACTED}", REDACTED, "".join(pieces))
