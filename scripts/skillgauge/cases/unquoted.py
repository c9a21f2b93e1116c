"""Text that YAML cuts short for want of quotes, as in `query: Fill the form from issue #12`."""

import re
from collections.abc import Mapping

from skillgauge.cases import words
from skillgauge.cases.document import Malformed, Node

# One word under any other key is a name, a path or a type, and a # after it starts a comment.
_TEXT_KEYS = frozenset(
    {*words.PROMPT_KEYS, *words.TASK_KEYS, *words.CHECK_KEYS, "instruction", "content", "user", "userreplies"}
    | {"criteria", "rubric", "pattern", "value", "substring", "contains", "outputcontains", "match", "stdout", "stderr"}
)


def refuse_cut_text(fields: Mapping[str, Node]) -> None:
    """Raise `Malformed` for the first text under these keys, at any depth, that may have lost its end."""
    for key, node in fields.items():
        if isinstance(node.value, dict):
            refuse_cut_text(node.value)
        elif isinstance(node.value, list):
            for item in node.value:
                refuse_cut_text({key: item})
        elif node.lost and (words.plain(key) in _TEXT_KEYS or " " in str(node.value) or re.match(r" +#\d", node.lost)):
            advice = "put the text in quotes"
            advice += ', or start the comment with two spaces and "# "' if node.lost[0] == " " else ""
            raise Malformed(f'YAML ends "{key}" before "{node.lost.strip()}"; {advice}', node.line)
