"""The real Claude Code, started without the product, to hold the product's predictions against."""

import os
import re
import subprocess

from skillgauge.hosts.claude.binary import bundled_binary
from stand_in import LISTING_HEADER


def claude(*arguments, cwd, room="9000000"):
    environment = os.environ | ({"SLASH_COMMAND_TOOL_CHAR_BUDGET": room} if room else {})
    command = [bundled_binary(), *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, input="Hi", capture_output=True, text=True, check=False)


def ask(api, cwd, plugins, *flags, **options):
    """Return the last request of one turn."""
    flags = ("--strict-mcp-config", '--settings={"disableAllHooks":true}', *flags)
    ran = claude("-p", *flags, *(f"--plugin-dir={one}" for one in plugins), cwd=cwd, **options)
    assert ran.returncode == 0, ran
    return api.requests[-1]


def entries(request):
    """Return the text of each listed name that starts like kit1, shop1 or own1, as no built-in one does."""
    text = next(block["text"] for block in request.blocks("text") if LISTING_HEADER in block["text"])
    listing = text.partition(LISTING_HEADER)[2].strip().split("\n\n")[0]
    return dict(re.findall(r"^- ((?:kit|shop|own)\d.*?)(?: \([^()]+\))?(?:: (.*))?$", listing, re.MULTILINE))
