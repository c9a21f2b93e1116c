"""What YAML that cannot be read is told."""

import pytest

from skillgauge.settings.yaml_text import YamlError, load_yaml


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rules:\n\tdead-link: error\n", "not tabs$"),
        ("```yaml\ngate: 85\n```\n", "Markdown fence$"),
        ("gate:\xa085\nmodel: sonnet\n", "no-break"),
        ("gate: 85\nmodel:\u3000sonnet\nthreshold: 80\n", "full-width"),
        ("gate: 85: 90\n", "in this context$"),
    ],
)
def test_what_pasted_text_brings_is_named(text, cause):
    with pytest.raises(YamlError, match=cause):
        load_yaml(text, max_chars=1000)
