version: 1
target:
  name: shop
  default_branch: main
  layout:
    backend: [api]
    frontend: [web]
    tests: [tests]
    spec: openapi.yaml
  environment:
    mode: compose
    migrate: { service: api, command: [python, -m, api.manage, migrate] }
    seed_sql: seed/fixtures.sql
  tests:
    api: { service: api, command: [python, -m, pytest, -q] }
  auth:
    mode: login
    login_endpoint: POST /v1/login
    roles:
      admin: { username: admin@alder.test, password_env: SHOP_ADMIN_PASSWORD }
      viewer: { username: viewer@alder.test, password_env: SHOP_VIEWER_PASSWORD }
      outsider: { username: admin@birch.test, password_env: SHOP_OUTSIDER_PASSWORD }
