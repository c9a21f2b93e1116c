"""The options of `explain`."""

USUAL_USES = 20
