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
    may_transition_tickets: true

FIXER:
  policy:
    may_control_env: true
    write_paths: [$backend, $frontend, qa/repro]
    scratch_paths: [qa/repro]
    # An entry matches a file or a folder of that name at any depth, in any case.
    forbidden_paths: [
      # Migrations
      $migrations, "*migration*", migrate, "migrate.*", alembic, alembic.ini, flyway, liquibase, db/changelog, drizzle,
      schema.prisma, db/schema.rb, db/structure.sql,
      # Authentication: "auth" wherever it does not begin "author"
      "*auth", "*auth[!o]*", "*authori[sz]*", "*authopt*", "login*", "*[_-]login*", "logout*", "signin*",
      "sign[_-]in[._-]*", "*password*", "*jwt*", "*oidc*", "*saml*", sso, "sso[._-]*", "devise*", "passport*", security,
      "security.*", "*securityconfig*", "permissions.*", "*rbac*", "sessions_controller.*", "*secret*", "*credential*",
      "*.pem", "*.key",
      # Payments
      "*payment*", "*billing*", "*payout*", stripe, "stripe[._-]*", "*[._-]stripe[._-]*", "*paypal*", "*braintree*",
      "*adyen*",
      # Infrastructure
      "*infra", terraform, "*.tf", "*.tfvars", "*.hcl", "*.bicep", k8s, kubernetes, helm, chart.yaml,
      "kustomization.y*ml", ansible, pulumi, "pulumi.*", cdk.json, cloudformation, deploy, "serverless.y*ml", fly.toml,
      vercel.json, netlify.toml, procfile, "nginx*.conf", "*dockerfile*", "containerfile*", "*docker-compose*", .github,
      # Dependency manifests and lock files
      "*.lock", "*.lockb", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", package.json, npm-shrinkwrap.json,
      pnpm-workspace.yaml, .npmrc, ".yarnrc*", "deno.json*", "*requirements*.txt", "*requirements*.in",
      "requirements/*.txt", "requirements/*.in", "constraints*.txt", pyproject.toml, setup.py, setup.cfg, pipfile,
      "environment.y*ml", cargo.toml, go.mod, go.sum, go.work, gemfile, "*.gemspec", composer.json, pom.xml, "*.gradle",
      "*.gradle.kts", libs.versions.toml, build.sbt, "*.csproj", "*.fsproj", directory.packages.props, packages.config,
      nuget.config, mix.exs, pubspec.yaml, package.swift, package.resolved, podfile,
    ]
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
