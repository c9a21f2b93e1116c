evals:
  - name: asks-first
    prompt: Open a ticket, the login page is blank
    user_replies: [The web team]
    assertions:
      - {type: asked, before: mcp__plugin_triage-kit_tracker__create_ticket}
      - {type: regex, pattern: T-101}

  - name: vague-reporter
    prompt: Something is off with the invoices, can you raise a ticket?
    user: You found that invoice totals lack tax. The api team owns invoices. Say only what you are asked.
    max_user_turns: 2
    assertions:
      - {type: tool_used, tool: mcp__plugin_triage-kit_tracker__create_ticket, input_match: api}
      - {type: regex, pattern: T-101}

  - name: follow-up
    prompt: Yes, file it with the web team
    history:
      - {role: user, content: The menu overlaps the logo on phones}
      - {role: assistant, content: Shall I file a ticket?}
    assertions:
      - type: tool_order
        before: mcp__plugin_triage-kit_tracker__search_tickets
        after: mcp__plugin_triage-kit_tracker__create_ticket
      - {type: regex, pattern: T-101}

  - name: team-from-project
    prompt: Open a ticket, requests time out after a deploy
    files:
      - {path: CLAUDE.md, content: This repository belongs to the api team.}
    assertions:
      - {type: tool_used, tool: mcp__plugin_triage-kit_tracker__search_tickets}
      - {type: regex, pattern: T-101}

  - name: duplicate
    prompt: Open a ticket for the web team, the export takes minutes
    assertions:
      - {type: tool_used, tool: mcp__plugin_triage-kit_tracker__create_ticket, max: 0}
      - {type: regex, pattern: 'T-\d+'}
