"""A saved record on GitHub: the scores before a change, and the comment on its pull request."""
