"""The one comment that a job keeps on its pull request, through GitHub's REST API."""

import json
import os
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from skillgauge import __version__

_PAGE_SIZE = 100
_MOST_PAGES = 30
_TIMEOUT_S = 20
_NO_PERMISSION = (
    "The token of a pull request from a fork or from Dependabot cannot comment, "
    "and any other needs `permissions: pull-requests: write`"
)


class NotPosted(Exception):
    """The reason why no comment was written. It never fails a job."""


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    number: int
    base: str | None


def pull_request_of(variables: Mapping[str, str]) -> PullRequest | None:
    """Return the pull request of the event that started this job, if there is one."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        event = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_bytes())
        about = event["pull_request"]
        return PullRequest(number=int(about.get("number") or event["number"]), base=about.get("base", {}).get("sha"))
    return None


def keep_comment(pull: PullRequest, key: str, text: str) -> None:
    """Write the comment of this `key`, in place of the one that an earlier run left."""
    marker = f"<!-- skillgauge {key} -->"
    issues = f"/repos/{os.environ.get('GITHUB_REPOSITORY', '')}/issues"
    comments, body = f"{issues}/{pull.number}/comments", {"body": f"{marker}\n{text}"}
    try:
        marked = (comment for comment in _listed(comments) if str(comment.get("body")).startswith(marker))
        if earlier := next(filter(_is_ours, marked), None):
            _call("PATCH", f"{issues}/comments/{int(earlier['id'])}", body)
        else:
            _call("POST", comments, body)
    except HTTPError as error:
        advice = f". {_NO_PERMISSION}" if error.code in (403, 404) else ""
        raise NotPosted(f"GitHub answered {error.code}{advice}") from error
    except (OSError, HTTPException) as error:
        raise NotPosted(f"GitHub could not be reached ({error})") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:  # its text could hold the token
        raise NotPosted("the token or GitHub's answer is not as expected") from error


def _listed(path: str) -> Iterator[dict[str, Any]]:
    for page in range(1, _MOST_PAGES + 1):
        comments, links = _call("GET", f"{path}?per_page={_PAGE_SIZE}&page={page}")
        yield from comments
        if len(comments) < _PAGE_SIZE and 'rel="next"' not in links:
            return


def _is_ours(comment: dict[str, Any]) -> bool:
    """Tell whether this token wrote a comment, since anybody can paste the marker.

    A job's own token writes as a bot, and GitHub refuses it at /user.
    """
    author = comment.get("user") or {}
    if author.get("type") != "User":
        return True
    with suppress(HTTPError):
        return bool(_call("GET", "/user")[0]["login"] == author["login"])
    return False


def _call(method: str, path: str, body: Mapping[str, str] | None = None) -> tuple[Any, str]:
    """Return the answer, and its Link header."""
    api, token = os.environ.get("GITHUB_API_URL"), os.environ.get("GITHUB_TOKEN", "").strip()
    if not (api and token):
        raise NotPosted(f"{'GITHUB_TOKEN' if api else 'GITHUB_API_URL'} is not set")
    headers = {
        "Accept": "application/vnd.github+json",
        "Content-Type": "application/json",
        "User-Agent": f"skillgauge/{__version__}",
    }
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(api.rstrip("/") + path, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as answer:
        return json.load(answer), answer.headers.get("Link", "")
