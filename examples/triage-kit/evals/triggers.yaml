- query: Yes, please do
  expected_skill: file-ticket
  history:
    - {role: user, content: Login is broken on Safari}
    - {role: assistant, content: That looks like a bug. Shall I file a ticket?}

- query: Yes, please do
  expected_skill: none
  history:
    - {role: user, content: I keep forgetting how closures work}
    - {role: assistant, content: Shall I show an example?}

- query: Checkout crashes on an empty cart. Do the usual.
  expected_skill: file-ticket
  files:
    - {path: CLAUDE.md, content: Every crash gets a ticket in the tracker.}

- query: Anything wrong with my changes before I commit?
  expected_skill: review-diff
  files:
    - {path: cart.py, content: "total = 0\n"}
  git:
    changes:
      - {path: cart.py, content: "total = None\n"}

- query: Review how I store passwords
  expected_skill: review-diff
  acceptable_alternative: agent:risk-checker

- query: Could anyone steal these session tokens?
  expected_skill: agent:risk-checker

- query: What happened yesterday? I have a meeting in five minutes.
  expected_skill: standup

- query: Explain what a monad is
  expected_skill: none

- query: Suggest a name for this branch
  expected_skill: none
