from rule_cases import skill

CASES = {
    "broken-script": (
        skill("Run `python scripts/fill.py`.", {"scripts/fill.py": "import sys\ndef fill(:\n    pass\n"}),
        "scripts/fill.py does not parse: invalid syntax",
        2,
        [
            skill("Run `python fill.py`.", {"fill.py": 'type Form[T] = dict[str, T]\nprint("\\d")\n'}),
            skill("Run `python fill.py`.", {"fill.py": 'print(f"{form["name"]}")\n', "draft.py": "def ("}),
            skill("See `fill.sh`.", {"fill.sh": "shopt -s extglob\r\nif true; then ls !(a); fi\r\n"}),
            skill("Run `zsh fill.sh`.", {"fill.sh": "#!/bin/zsh\nfor f (*) echo $f\n"}),
            skill("Copy assets/job.py.", {"assets/job.py": "def {{name}}():\n"}),
        ],
    ),
}
