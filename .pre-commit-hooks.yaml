# Both hooks look at the whole repository: a changed description can make a sibling fail.
- id: skillgauge-lint
  name: skillgauge lint
  description: Find faults in Claude Code skills
  entry: skillgauge lint
  language: python
  pass_filenames: false
  files: &skill-files (^|/)(SKILL\.md|\.?skillgauge\.ya?ml)$|(^|/)(skills|references|agents|commands|hooks|\.claude-plugin)/
- id: skillgauge-score
  name: skillgauge score
  description: Fail when a Claude Code skill scores under the gate
  entry: skillgauge score
  language: python
  pass_filenames: false
  files: *skill-files
