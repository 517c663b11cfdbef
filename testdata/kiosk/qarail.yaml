version: 1
thresholds: { flake_runs: 2 }
target:
  default_branch: main
  layout:
    backend: [api]
    tests: [tests]
    spec: openapi.yaml
  environment:
    start: [python3, -m, api.main]
    migrate: { command: [python3, -m, api.migrations] }
    fixtures:
      spring: { command: [python3, -m, api.seed, SPRING] }
      summer: { command: [python3, -m, api.seed, SUMMER] }
  tests:
    api: { command: [pytest, -q] }
