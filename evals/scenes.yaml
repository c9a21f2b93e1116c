# Trigger cases of this plugin's skills that come later in a conversation or in a project, model-labelled.
- query: Yes, check them
  expected_skill: evaluate-skill
  history:
    - {role: user, content: I added two skills to the plugin today}
    - {role: assistant, content: Shall I evaluate the skills and see whether they fire on the right prompts?}
- query: So is the new version of the skill better or worse?
  expected_skill: compare-skills
  history:
    - {role: user, content: Cut the examples from my changelog skill}
    - {role: assistant, content: I removed the three examples from SKILL.md.}
- query: That worked. Turn this workflow into a skill.
  expected_skill: improve-skill
  history:
    - {role: user, content: Collect the merged pull requests and write release notes}
    - {role: assistant, content: The notes are in RELEASE.md.}
- query: Why does this skill not trigger?
  expected_skill: evaluate-skill
  files:
    - {path: skills/pdf/SKILL.md, content: "---\nname: pdf\ndescription: Helps with files.\n---\nFill in the form.\n"}
- query: Yes, check them
  expected_skill: none
  history:
    - {role: user, content: I added two columns to the orders table}
    - {role: assistant, content: Shall I look at whether the migrations still run?}
