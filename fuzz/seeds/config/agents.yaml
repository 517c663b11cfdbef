version: 1
target:
  layout: {backend: [api], tests: [tests]}
  environment: {mode: external, api_url: "http://127.0.0.1:8000"}
  auth: {mode: login, login_endpoint: POST /login, roles: {admin: {username: a, password_env: A}}}
  diff_budget: {max_diff_files: 3}
contract:
  waivers: [{id: 0123456789ab, reason: b, expires: 2030-01-01}]
tracker: {backend: local, project: QA}
agents:
  FIXER:
    lift_forbidden_paths: [package.json]
    policy: &narrow {forbidden_paths: ["api/{billing,auth}/*"], write_paths: [$backend]}
  OTHER: {flow_role: qa, policy: {<<: *narrow, max_diff_lines: 9}}
