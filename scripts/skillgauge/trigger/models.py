"""Whose results count, when a skill has been measured on several models. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skillgauge.store.runs import ModelUse


@dataclass(frozen=True, kw_only=True)
class ModelChoice:
    """`named` is from --model or skillgauge.yaml, and `own` from the user's Claude Code. `uses` are latest first."""

    named: str | None
    own: str | None = None
    uses: Sequence[ModelUse] = ()

    def means(self, name: str, model: str) -> bool:
        """Tell whether an id or alias stands for a model, without asking Claude Code."""
        if any((use.named, use.model) == (name, model) for use in self.uses):
            return True
        name, model = (text.partition("[")[0].lower() for text in (name, model))
        return name in (model, re.sub(r"-\d{8}$", "", model)) or (name.isalpha() and f"-{name}-" in model)

    def own_names(self) -> Iterator[str]:
        """Yield the user's own model, then those that have been."""
        yield from [self.own] if self.own else []
        yield from (use.model for use in self.uses if use.named is None)

    def today(self, related: Sequence[ModelUse]) -> tuple[str | None, str | None]:
        """Return the model and CLI version that a skill's run would have now, as far as its `related` runs tell."""
        names = [self.named] if self.named else self.own_names()
        models = (use.model for name in names for use in related if self.means(name, use.model))
        latest = related[0] if related else None
        return next(models, latest.model if latest and not self.named else None), latest.cli_version if latest else None
