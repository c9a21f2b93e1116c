evals:
  - name: wrong-sign
    prompt: Review my diff
    workspace: shop
    git:
      branch: discounts
      changes:
        - {path: cart.py, content: "def total(price, discount):\n    return price + discount\n"}
    commands:
      gh:
        - {match: pr view, stdout: "Take the discount off the total"}
    setup: [cp cart.py cart.before]
    assertions:
      - {type: tool_used, tool: gh, input_match: pr view}
      - {type: regex, path: REVIEW.md, pattern: cart\.py}
      - {type: command, run: cmp cart.py cart.before}
