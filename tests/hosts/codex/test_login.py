import pytest

from skillgauge.hosts.codex.settings import read_user_codex
from skillgauge.settings.errors import CannotMeasure
from workshop import write


def test_the_model_and_access_token_are_kept_and_nothing_else(home):
    write(
        home / ".codex/config.toml",
        '\ufeffmodel = "gpt-5.5"\r\nnotify = ["x"]\r\n[mcp_servers.mine]\r\ncommand = "x"\r\n',
    )
    write(home / ".codex/auth.json", {"tokens": {"access_token": "short", "refresh_token": "once", "account_id": "a"}})
    user = read_user_codex()
    assert user.settings == {"model": "gpt-5.5"}
    assert user.login == {"type": "chatgptAuthTokens", "accessToken": "short", "chatgptAccountId": "a"}


def test_a_key_in_the_environment_wins(home, monkeypatch):
    write(home / ".codex/auth.json", {"tokens": {"access_token": "short"}})
    monkeypatch.setenv("CODEX_API_KEY", "dummy")
    assert read_user_codex().login == {"type": "apiKey", "apiKey": "dummy"}


def test_broken_settings_are_named(home):
    write(home / ".codex/config.toml", "model = ")
    with pytest.raises(CannotMeasure, match=r"config\.toml cannot be read"):
        read_user_codex()
