import base64
import json
import random
from collections import Counter

import pytest

from made_up_secrets import one_of_each, shows
from skillgauge.text.masking import anonymised, masked
from skillgauge.text.phrases import clipped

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
        ("postgres://kim:{}@localhost/shop", "p@ss"),
        ('DB_PASSWORD="{}" make', "two words"),
        ('{{"apiKey": "{}"}}', "short"),
        ("my password is {} okay", "swordfish"),
        ("login --password {} now", "swordfish"),
        ("the token {} expired", "abc123x"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "abc def"),
        ('The archive has the password "{}"', "swordfish"),
        ("ENCRYPTION_KEY={}", "swordfish"),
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


@pytest.mark.parametrize(
    "text",
    [
        "Revert 9fceb02d0ae598e95dc970b74767f19372d61af8, since order 550e8400-e29b-41d4-a716-446655440000 failed",
        "The md5 is d41d8cd98f00b204e9800998ecf8427e for Q3_2024_Sales_Report_FINAL_v2.xlsx",
        "Rename BetaWorkspaceRateLimitType and getS3UrlV2ForUserId, then restart api-gateway-7d9f8b6c5d-x2k4p",
        "My password is not working and the token is expired, so reset the password for kim@corp.example",
        "Use basic auth or OAuth2 token exchange, with max_tokens=4096 and primary key: user_id",
        "1password:signin fired instead of sk-learn-pipeline-builder",
        'Set API_KEY=$API_KEY, "token": "<your token>" and password = request.form["password"]',
        f"<img src='data:image/webp;base64,{RANDOM * 3}'> with integrity sha512-{RANDOM * 2}",
    ],
)
def test_hashes_names_placeholders_and_pictures_are_no_secrets(text):
    assert masked(text) == text


@pytest.mark.parametrize("carry", [str, json.dumps, lambda text: clipped(text, len(text) - 8)])
def test_every_kind_is_masked_when_plain_escaped_or_cut(carry):
    """A short random key can look like words, so a few samples may slip."""
    samples = [(kind, *sample) for seed in range(10) for kind, sample in one_of_each(seed).items()]
    missed = Counter(kind for kind, text, secret in samples if shows(secret, masked(carry(text))))
    assert missed.total() < len(samples) / 100 and max(missed.values(), default=0) < 5, missed


def test_masking_keeps_lines_and_json_whole_and_changes_nothing_the_second_time():
    for text, _ in one_of_each().values():
        once = masked(text)
        assert (once.count("\n"), masked(once)) == (text.count("\n"), once)
        assert json.loads(masked(json.dumps([text, "next"])))[1] == "next"


def test_offsets_hold_after_escapes():
    text = 'é\t"password": "swordfish"\n鍵 DB_PASSWORD=otter1\nend'
    for _ in range(2):
        text = json.dumps(text)
    assert masked(text) == text.replace("swordfish", "[credential]").replace("otter1", "[credential]")


def test_a_record_keeps_its_places_and_keys(tmp_path):
    (folder := tmp_path / RANDOM).mkdir()
    kept = {"path": f"/gone/{RANDOM}", "log": str(folder), "new_key": "0f3a" * 8, "shard": {"fired": [RANDOM]}}
    assert masked(kept) == kept
    record = {"fired": [RANDOM], "files": [{"content": RANDOM}]}
    assert masked(record) == {"fired": ["[credential]"], "files": [{"content": "[credential]"}]}
    assert record["fired"] == [RANDOM]


def test_a_file_keeps_its_other_bytes_and_a_binary_one_all_of_them():
    text = b"caf\xe9\r\npassword=swordfish\r\n"
    assert (masked(text), masked(b"\0" + text)) == (text.replace(b"swordfish", b"[credential]"), b"\0" + text)


def test_the_values_of_credential_variables_are_masked_wherever_they_stand(monkeypatch):
    for name, value in {"GATEWAY_TOKEN": "open-sesame", "DB_PASSWORD": "postgres", "EDITOR": "some-editor"}.items():
        monkeypatch.setenv(name, value)
    assert masked("open-sesame, postgres, some-editor") == "[credential], postgres, some-editor"
