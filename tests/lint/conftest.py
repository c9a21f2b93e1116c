import pytest

from skillgauge.catalog.discover import discover
from skillgauge.lint.inspection import inspect_target
from workshop import make_plugin, write


@pytest.fixture
def plugin(tmp_path):
    """A sound plugin in a repository of its own, with one skill, `pdf`."""
    (tmp_path / "repo/.git").mkdir(parents=True)
    return make_plugin(tmp_path / "repo", {"pdf": "Fills PDF forms. Use when the user has a form to complete."})


@pytest.fixture
def lint(plugin):
    """Write files into the plugin and return its inspection. A path is relative to the skill `pdf` unless it starts
    with a slash, and None removes the file."""

    def lint(files=(), *, validate=False, portable=False):
        for path, content in dict(files).items():
            file = plugin / path[1:] if path.startswith("/") else plugin / "skills/pdf" / path
            if content is None:
                file.unlink()
            else:
                write(file, content)
        return inspect_target(discover(plugin), validate=validate, portable=portable)

    return lint


@pytest.fixture
def findings(lint):
    """Like `lint`, but return all findings in one list."""

    def findings(files=(), **options):
        inspection = lint(files, **options)
        return [*(finding for form in inspection.forms.values() for finding in form.findings), *inspection.shared]

    return findings
