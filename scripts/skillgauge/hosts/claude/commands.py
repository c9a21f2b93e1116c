"""How Claude Code is started for a trial in which a shell, inline shell or hooks may run."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from skillgauge.hosts.claude.session import Launch
from skillgauge.hosts.spec import Arm, TrialSpec
from skillgauge.scene.harmless import with_hooks_as_command_lines
from skillgauge.scene.sandbox import Rule, real_programs, why_no_sandbox, withheld_variables
from skillgauge.scene.shell import TrustedShell
from skillgauge.scene.stand_ins import StandIns
from skillgauge.settings.paths import claude_config_folder

# Claude Code sets this for its commands itself.
_SESSION_TOKEN = "CLAUDE_CODE_MESSAGING_TOKEN"


def with_commands(launch: Launch, spec: TrialSpec, shell: TrustedShell) -> tuple[Launch, StandIns]:
    """Return the launch with every command in a sandbox and without credentials, and the scene's stand-in commands."""
    arm, folder = spec.arm, shell.workspace.parent
    withheld = [name for name in withheld_variables(launch.environment) if name not in spec.scene.environment]
    stand_ins = StandIns(folder / "stand-ins", spec.scene.commands, [*withheld, _SESSION_TOKEN])
    rules: list[Rule] = [("hide", program) for program in real_programs(spec.scene.commands)]
    rules += [("write", stand_ins.folder)]
    environment = {**launch.environment, "CLAUDE_ENV_FILE": str(stand_ins.start_script)}
    settings = {
        **launch.settings,
        "disableAllHooks": not arm.runs_hooks,
        "disableSkillShellExecution": not arm.inline_shell,
    }
    readable = [arm.root] if arm.root else []
    if arm.runs_hooks:
        (plugin_data := folder / "plugins").mkdir()
        for place in filter(None, (arm.root, shell.workspace / ".claude")):
            _send_hooks_through_shell(place)
        writable: list[Rule] = [("write", place) for place in (plugin_data, *readable)]
        wrapper = shell.hook_wrapper([*withheld, _SESSION_TOKEN], stand_ins.start_script, [*rules, *writable])
        readable.append(wrapper)
        environment |= {
            "CLAUDE_CODE_PLUGIN_CACHE_DIR": str(plugin_data),
            "CLAUDE_CODE_SHELL_PREFIX": str(wrapper),
            "CLAUDE_CODE_SHELL": shutil.which("bash") or "bash",  # as in the wrapper
        }
        settings["httpHookAllowedEnvVars"] = []
    if spec.has_shell and not why_no_sandbox(for_shell=True):
        own = (Path(os.path.realpath(launch.binary)), Path(claude_config_folder(), "shell-snapshots"), shell.workspace)
        rules += [("read", place) for place in (*own, *readable)]
        settings["sandbox"] = _sandbox_settings([*shell.rules, *rules], arm, withheld)
    return replace(launch, settings=settings, environment=environment, inline_shell=bool(arm.inline_shell)), stand_ins


def _sandbox_settings(rules: list[Rule], arm: Arm, withheld: list[str]) -> dict[str, object]:
    def places(*wanted: str) -> list[str]:
        return [str(place) for how, place in rules if how in wanted]

    return {
        "enabled": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": False,
        "filesystem": {
            "denyRead": places("hide"),
            "allowRead": places("read", "write"),
            "allowWrite": places("write"),
            "denyWrite": [str(arm.root)] if arm.root else [],
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in withheld if name.isidentifier()]},
    }


def _send_hooks_through_shell(folder: Path) -> None:
    for file in (file for file in folder.rglob("*.md") if file.is_file() and not file.is_symlink()):
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        if "hooks" in text and (changed := with_hooks_as_command_lines(text)) != text:
            file.write_text(changed, encoding="utf-8")
