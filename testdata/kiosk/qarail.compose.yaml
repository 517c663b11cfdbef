version: 1
thresholds: { flake_runs: 2 }
target:
  default_branch: main
  layout:
    backend: [api]
    tests: [tests]
    spec: openapi.yaml
  environment:
    migrate: { service: api, command: [python, -B, -m, api.migrations] }
    fixtures:
      spring: { service: api, command: [python, -B, -m, api.seed, SPRING] }
      summer: { service: api, command: [python, -B, -m, api.seed, SUMMER] }
