version: 1
target:
  default_branch: main
  layout:
    backend: [api]
    tests: [tests]
    spec: openapi.yaml
  tests:
    api: { service: api, command: [python, -B, -m, pytest, -q, -p, "no:cacheprovider"] }
