"""What YAML that cannot be read is told."""

import pytest

from skillgauge.text.yaml_text import MAX_NODES, YamlError, YamlTooLarge, load_yaml


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rules:\n\tdead-link: error\n", "not tabs$"),
        ("```yaml\ngate: 85\n```\n", "Markdown fence$"),
        ("gate:\xa085\nmodel: sonnet\n", "no-break"),
        ("gate: 85\nmodel:\u3000sonnet\nthreshold: 80\n", "full-width"),
        ("a: {query: Fix issue #12}\nb: c\n", "in quotes$"),
        ("gate: 85: 90\n", "in this context$"),
    ],
)
def test_what_pasted_text_brings_is_named(text, cause):
    with pytest.raises(YamlError, match=cause):
        load_yaml(text, max_chars=1000)


@pytest.mark.parametrize(
    "text", [f"[{'a,' * MAX_NODES}]", f"a: &a [{'a,' * 1000}]\nb: [{'*a,' * 250}]"], ids=["one list", "aliases"]
)
def test_too_many_nodes_are_refused(text):
    with pytest.raises(YamlTooLarge, match="limit of 250,000 keys, values and lists"):
        load_yaml(text, max_chars=5_000_000)
