import base64
import random

import pytest

from skillgauge.settings.credentials import anonymised

RANDOM = "q7Xw2Lm9Zr4Tb8Kc3Vn6Hd1Js5Fg0PyA"
JWT = ".".join(base64.b64encode(part).decode().rstrip("=") for part in (b'{"alg":"none"}', b'{"sub":"kim"}', b"sign"))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use {} now", "sk-ant-api03-" + "a" * 40),
        ("use {} now", "AKIA" + "EXAMPLEEXAMPLE00"),
        ("鍵は{}です", "ghp_" + "x" * 36),
        ("try {} again", RANDOM),
        ("try {} again", f"{RANDOM[:9]}/{RANDOM[9:20]}+{RANDOM[20:]}=="),
        ("try {} again", "0f3a" * 8),
        ("see https://host.example/files/{}/page", RANDOM.lower()),
        ("with {} set", JWT),
        ("Authorization: Basic {}", "a2ltOnB3"),
        ("postgres://{}@localhost/shop", "kim:p@ss"),
        ('DB_PASSWORD="{}" make', "two words"),
        ('{{"apiKey": "{}"}}', "short"),
        ("my password is {} okay", "swordfish"),
        ("login --password {} now", "swordfish"),
        ("the token {} expired", "abc123x"),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----", "\nabc\ndef\n"),
    ],
)
def test_whatever_looks_like_a_secret_is_masked(text, secret):
    assert anonymised(text.format(secret)) == text.format("[credential]")


def test_random_keys_without_a_name_are_masked():
    rng = random.Random(0)
    keys = [encode(rng.randbytes(30)).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode) * 500]
    assert sum(anonymised(f"try {key}") != "try [credential]" for key in keys) <= 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ask kim.o'neil+x@mail.corp.example.", "ask [e-mail]."),
        ("宛先はkim@corp.exampleです", "宛先は[e-mail]です"),
        ("in /Users/kim/a and file:///home/kim.lee/b", "in ~/a and file://~/b"),
        ("場所は/home/kimです", "場所は~です"),
        (r"C:\Users\Kim Lee\a and C:\\Users\\kim\\b", r"~\a and ~\\b"),
        ("/mnt/c/Users/kim/a /root/b projects/-Users-kim-shop", "~/a ~/b projects/~-shop"),
    ],
)
def test_addresses_and_home_folders_are_masked(text, expected):
    assert anonymised(text) == expected


def test_the_users_own_home_is_masked_wherever_it_lies(home):
    assert anonymised(f"open {home}/a") == "open ~/a"


@pytest.mark.parametrize(
    "text",
    [
        "Fix src/components/UserProfileSettingsPanel.tsx and pages/home/index.js",
        "Tag release-2024-v2-notes-final, then pin react@18.2.0 and clone git@host.example:a/b",
        "The token limit is low, so reset the password policy in getUserByEmailAddress",
        "See https://host.example/org/repo/blob/main/docs/getting-started.md",
    ],
)
def test_ordinary_requests_are_left_alone(text):
    assert anonymised(text) == text
