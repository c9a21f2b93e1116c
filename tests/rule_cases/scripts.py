from rule_cases import skill

SHELL = {"scripts/fill.sh": "#!/bin/sh\necho filled\n"}

CASES = {
    "broken-script": (
        skill("Run `python scripts/fill.py`.", {"scripts/fill.py": "import sys\ndef fill(:\n    pass\n"}),
        "scripts/fill.py does not parse: invalid syntax",
        2,
        [
            skill("Run `python fill.py`.", {"fill.py": 'type Form[T] = dict[str, T]\nprint("\\d")\n'}),
            skill("Run `python fill.py`.", {"fill.py": 'print(f"{form["name"]}")\n', "draft.py": "def ("}),
            skill("Run `bash fill.sh`.", {"fill.sh": "shopt -s extglob\r\nif true; then ls !(a); fi\r\n"}),
            skill("Run `zsh fill.sh`.", {"fill.sh": "#!/bin/zsh\nfor f (*) echo $f\n"}),
            skill("Copy assets/job.py.", {"assets/job.py": "def {{name}}():\n"}),
        ],
    ),
    "script-not-executable": (
        skill("Fill it:\n```sh\n${CLAUDE_SKILL_DIR}/scripts/fill.sh form.pdf\n```", SHELL),
        "SKILL.md runs scripts/fill.sh directly, with no run bit set",
        7,
        [
            skill("Run `bash scripts/fill.sh form.pdf`. `scripts/fill.sh` prints the result.", SHELL),
            skill("```sh\nchmod +x scripts/fill.sh\n./scripts/fill.sh\n```", SHELL),
            skill("```sh\nsh \\\n  scripts/fill.sh form.pdf\n```", SHELL),
        ],
    ),
}
