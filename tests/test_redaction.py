"""What is taken out of a failure's text, and what is left alone. Every secret here is made up."""

import random

import pytest

from skip_registry.redaction import find_secret, is_secret_name, redact

# In two parts, so that no scanner takes this file for a leak.
GITHUB = "ghp" + "_FAKEabcdEFGHijkl0123456789"
JWT = "eyJ" + "hbGciOiJub25lIn0.eyJGQUtFIjoxfQ.FAKE"
SECRETS = {
    "get https://ci:FAKEpass@hub.example/w.pt failed": "get https://REDACTED@hub.example/w.pt failed",
    "redis://:FAKE@p@ss@cache:6379/0": "redis://REDACTED@cache:6379/0",
    "403 for 'https://s3.example/w?X-Amz-Signature=FAKE1234&x=1'.": "403 for 'https://s3.example/w?REDACTED'.",
    "retries exceeded with url: /w.pt?sig=FAKE1234 (Caused": "retries exceeded with url: /w.pt?REDACTED (Caused",
    "Authorization: Basic RkFLRTpGQUtF\nHost: hub": "Authorization: REDACTED\nHost: hub",
    "{'authorization': 'Bearer FAKE', 'accept': 'json'}": "{'authorization': 'REDACTED', 'accept': 'json'}",
    "Cookie: id=FAKE1234; theme=FAKE": "Cookie: REDACTED",
    f"bad credentials {GITHUB}": "bad credentials REDACTED",
    f"expired: {JWT}": "expired: REDACTED",
    "key hf_FAKEabcdEFGHijklMNOP refused": "key REDACTED refused",
    "Command '['up', '--api-key', 'FAKEvalue', '-v']'": "Command '['up', '--api-key', 'REDACTED', '-v']'",
    "login --password=FAKEvalue --verbose": "login --password=REDACTED --verbose",
    "curl -u ci:FAKE hub": "curl -u REDACTED hub",
    "host=db password=FAKE user=ci": "host=db password=REDACTED user=ci",
    "{'AWS_SECRET_ACCESS_KEY': 'FAKE/0123+abc'}": "{'AWS_SECRET_ACCESS_KEY': 'REDACTED'}",
    "-----BEGIN RSA PRIVATE" + " KEY-----\nFAKE\n-----END RSA PRIVATE KEY----- is bad": "REDACTED is bad",
}
HOMES = {
    "no '/home/ann/private/model.pt'": "no '~/.../model.pt'",
    "no '/Users/Ann Lee/my private folder/data.bin'": "no '~/.../data.bin'",
    "no /Users/Ann Lee/Private Folder/data.bin here": "no ~/.../data.bin here",
    r"no 'C:\\Users\\ann\\private\\a.dll'": "no '~/.../a.dll'",
    "g++ -I/home/ann/chip/include -c /root/chip/a.cpp": "g++ -I~/.../include -c ~/.../a.cpp",
    "no file:///home/ann/private/a.pt": "no file://~/.../a.pt",
    "cwd is /home/ann, and /data/home/bob/x": "cwd is ~, and ~/.../x",
    "bad name \udcff": r"bad name \udcff",
}
INNOCENT = [
    "unexpected token: identifier",
    "pad_token=<|endoftext|>, eos_token_id=50256, max_tokens=12345678",
    "KeyError: 'state_dict_key: layer1.0.weight'",
    "see https://pytorch.org/docs/home/notes.html#randomness, or ssh@host",
    "no module named hf_transfer_backend_module",
    "task-specific-attention-head is missing",
    "authorization: required",
    "/usr/lib/home/x and /opt/root/y",
]


@pytest.mark.parametrize(("text", "redacted"), (SECRETS | HOMES).items(), ids=range(len(SECRETS | HOMES)))
def test_a_secret_or_a_home_is_taken_out_once(text, redacted):
    assert redact(text) == redacted
    assert redact(redacted) == redacted
    assert (find_secret(text) is not None, find_secret(redacted)) == (text in SECRETS, None)


@pytest.mark.parametrize("text", INNOCENT)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def test_a_variable_is_secret_by_its_name():
    secret = "HF_TOKEN OPENAI_API_KEY PGPASSWORD db_pass GH_PAT AWS_SECRET_ACCESS_KEY MYSQL_PWD SENTRY_DSN".split()
    other = "TOKENIZERS_PARALLELISM PATH PWD OLDPWD SSH_AUTH_SOCK HF_TOKEN_PATH MAX_TOKENS GIT_AUTHOR_NAME".split()
    assert [name for name in secret + other if is_secret_name(name)] == secret


def test_a_variables_value_is_taken_out_however_it_is_shown(monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "open sesame/with\\all-of-its-words")
    monkeypatch.setenv("USE_AUTH", "1")
    shown = [
        "open sesame/with\\all-of-its-words",
        "open sesame/with\\\\all-of-its-words",
        "open%20sesame%2Fwith%5Call-of-its-words",
    ]
    assert {redact(f"1 '{text}'") for text in shown} == {"1 'REDACTED'"}
    assert redact("'open sesame/...-of-its-words' == 'x'") == "'REDACTED' == 'x'"
    assert redact("'open [20 chars]words' != 'x'") == "'REDACTED' != 'x'"


def test_this_users_home_may_be_anywhere(monkeypatch):
    monkeypatch.setenv("HOME", "/nfs/people/ann")
    assert redact("no /nfs/people/ann/chip/a.pt") == "no ~/.../a.pt"


def test_no_token_survives_its_surroundings():
    rng = random.Random(0)
    around = [*SECRETS, *HOMES, *INNOCENT, "'", '"', "\\n", "%20", "=", ":", "(", "\n", "é"]
    for _ in range(500):
        text = f"{rng.choice(around)}{rng.choice(['', ' '])}{rng.choice(around[-9:])}{GITHUB}{rng.choice(around)}"
        assert GITHUB[4:] not in redact(text), text
