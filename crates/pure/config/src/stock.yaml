# The agents that every project has. An entry under `agents` in qarail.yaml is laid over these, field by field.
READER: {}

API:
  policy:
    may_control_env: true

REPRODUCER:
  policy:
    may_control_env: true
    write_paths: [qa/repro, $tests]
    branch_patterns: ["qa/repro/*"]

TRIAGE:
  policy:
    may_create_tickets: true
    max_tickets_per_run: 25
    require_envelope: true

FIXER:
  policy:
    may_control_env: true
    write_paths: [$backend, $frontend, qa/repro]
    scratch_paths: [qa/repro]
    forbidden_paths:
      - "*migration*"
      - "*auth*"
      - "*payment*"
      - "*billing*"
      - "*secret*"
      - "*.tf"
      - "*infra/*"
      - "*docker-compose*"
      - "Dockerfile*"
      - "*.github/*"
    branch_patterns: ["fix/*"]
    max_diff_files: 5
    max_diff_lines: 150
    may_open_pr: true
    may_transition_tickets: true
    transition_statuses: [in_progress, in_review]
    require_proof: true

VERIFIER:
  policy:
    may_control_env: true
    may_transition_tickets: true
    transition_statuses: [open, resolved, closed]
    require_proof: true

SOLO:
  policy:
    may_control_env: true
    write_paths: ["."]
    branch_patterns: ["fix/*", "qa/*"]
    may_open_pr: true
    may_create_tickets: true
    max_tickets_per_run: 25
    may_transition_tickets: true
