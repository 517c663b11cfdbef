//! What is found in repositories of ordinary shapes.

use anyhow::Result;
use qarail_config::{Config, Encoding, Mode, VcsBackend};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use super::{init, parse, uncommented};
use crate::project::with_files;

fn project(paths: &str, files: &[(&str, &str)]) -> Result<Scratch> {
    let scratch = with_files(files)?;
    paths.split_whitespace().try_for_each(|path| scratch.write(path, ""))?;
    Ok(scratch)
}

fn found(scratch: &Scratch) -> Result<(Config, String)> {
    let printed = init(scratch, "init")?;
    let written = scratch.read("qarail.yaml")?;
    parse(&uncommented(&written))?;
    Ok((parse(&written)?, printed))
}

fn with_remote(scratch: &Scratch, name: &str, url: &str) -> Result<()> {
    scratch.git(&["init", "--quiet"])?;
    scratch.git(&["remote", "add", name, url]).map(drop)
}

fn object(names: &[&str]) -> Value {
    json!({"properties": Value::from_iter(names.iter().map(|name| (*name, json!({}))))})
}

fn post(media_type: &str, request: Value, reply: Value) -> Value {
    json!({"post": {
        "requestBody": {"content": {media_type: {"schema": request}}},
        "responses": {"200": {"content": {"application/json": {"schema": reply}}}},
    }})
}

#[test]
fn fastapi_with_a_form_login_and_a_front_end() -> Result<()> {
    let form = "application/x-www-form-urlencoded";
    let body = json!({"$ref": "#/components/schemas/Form"});
    let spec = json!({
        "openapi": "3.1.0",
        "paths": {
            "/users/signup": post("application/json", object(&["email", "password"]), json!({})),
            "/login/access-token": post(form, body, object(&["token_type", "access_token"])),
        },
        "components": {"schemas": {"Form": object(&["grant_type", "username", "password"])}},
    });
    let scratch = project(
        "backend/pyproject.toml backend/alembic.ini backend/app/main.py backend/tests/test_a.py \
         backend/app/alembic/versions/1.py frontend/package.json frontend/src/App.tsx \
         frontend/node_modules/x/openapi.yaml scripts/release.py generated/a.py docker-compose.yml Dockerfile",
        &[("frontend/openapi.json", &spec.to_string()), (".gitignore", "generated/\n")],
    )?;
    with_remote(&scratch, "origin", "https://pat:hunter2-token@github.com/shop/api.git")?;
    let (Config { target, vcs, .. }, printed) = found(&scratch)?;

    let layout = &target.layout;
    assert_eq!([&layout.backend, &layout.frontend], [&["backend"], &["frontend"]]);
    assert_eq!([&layout.tests, &layout.migrations], [&["backend/tests"], &["backend/app/alembic"]]);
    assert_eq!(layout.spec(), "frontend/openapi.json");
    assert_eq!(target.auth.login_path(), Some("/login/access-token"));
    assert_eq!((target.auth.encoding, &*target.auth.username_field), (Encoding::Form, "username"));
    assert!(target.environment.compose_files().is_empty(), "that would turn off the override");
    assert_eq!(vcs.backend, VcsBackend::Github);
    let written = scratch.read("qarail.yaml")?;
    assert_contains!(written, "# migrate: {service: api, command: [alembic, upgrade, head]}");
    assert_contains!(printed, ".dockerignore");
    assert_lacks!((written + &printed), "hunter2");
    Ok(())
}

#[test]
fn node_with_a_prefix_a_nested_token_and_no_compose_file() -> Result<()> {
    let reply = json!({"properties": {"data": {"allOf": [object(&["accessToken"])]}}});
    let spec = json!({
        "info": {"description": "Long. ".repeat(1000)},
        "openapi": "3.0.3",
        "servers": [{"url": "http://localhost:3000/api/v1"}],
        "paths": {"/auth/sign-in": post("application/json", object(&["login", "pwd"]), reply)},
    });
    let scratch = project(
        "package.json jest.config.js src/app.ts src/orders/__tests__/a.ts test/a.ts public/a.js \
         prisma/migrations/1/migration.sql dist/app.js docker-compose.prod.yml openapitools.json",
        &[("docs/Shop API.JSON", &format!("\u{feff}{spec:#}").replace('\n', "\r\n"))],
    )?;
    with_remote(&scratch, "upstream", "git@gitlab.example.com:shop/github-sync.git")?;
    let (Config { target, vcs, .. }, printed) = found(&scratch)?;

    let layout = &target.layout;
    assert_eq!([&layout.backend, &layout.frontend], [&["src"], &["public"]]);
    assert_eq!([&layout.tests, &layout.migrations], [&["test"], &["prisma/migrations"]]);
    assert_eq!(layout.spec(), "docs/Shop API.JSON");
    assert_eq!(target.auth.login_path(), Some("/api/v1/auth/sign-in"));
    assert_eq!([target.auth.password_field, target.auth.token_path], ["pwd", "data.accessToken"]);
    assert_eq!(target.environment.mode(false), Mode::None);
    assert_eq!((vcs.backend, &*vcs.remote), (VcsBackend::Gitlab, "upstream"));
    assert_contains!(printed, "no compose file");
    Ok(())
}

#[test]
fn a_monorepo_of_go_and_java() -> Result<()> {
    let spec = "swagger: '2.0'\npaths: {/a: {get: {responses: {'200': {}}}}}\n";
    let scratch = project(
        "services/orders/go.mod services/orders/main.go services/orders/client/client.go \
         services/ledger/pom.xml services/ledger/src/main/java/App.java \
         services/ledger/src/test/java/AppTest.java db/seeds/demo.sql \
         services/ledger/src/main/resources/db/migration/V1__start.sql \
         apps/admin/package.json apps/admin/src/App.vue examples/compose.yaml \
         deploy/compose.yaml deploy/compose.override.yaml deploy/compose.prod.yaml",
        &[
            ("openapi.yaml", "paths: [\n"),
            ("services/orders/swagger.yaml", spec),
            ("services/ledger/api/ledger.yml", spec),
            ("tests/openapi.yaml", spec),
        ],
    )?;
    let (Config { target, .. }, printed) = found(&scratch)?;

    let layout = &target.layout;
    assert_eq!(layout.backend, ["services/ledger", "services/orders"]);
    assert_eq!([&layout.frontend, &layout.tests], [&["apps/admin"], &["services/ledger/src/test"]]);
    assert_eq!(layout.spec(), "services/orders/swagger.yaml");
    let environment = &target.environment;
    assert_eq!(
        environment.compose_files(),
        ["deploy/compose.yaml", "deploy/compose.override.yaml"]
    );
    assert_eq!(environment.seed_sql(), "db/seeds/demo.sql");
    for note in ["`openapi.yaml` cannot be read", "`services/ledger/api/ledger.yml` could also"] {
        assert_contains!(printed, note);
    }
    Ok(())
}

#[test]
fn small_projects_with_no_git_and_no_spec() -> Result<()> {
    for (paths, backend) in [
        ("", &[][..]),
        ("main.py requirements.txt", &["."]),
        ("go.mod cmd/shop/main.go internal/a.go web/routes.go", &["cmd", "internal", "web"]),
        ("pom.xml src/main/java/com/example/A.java src/test/java/ATest.java", &["src/main"]),
    ] {
        let (config, printed) = found(&project(paths, &[])?)?;
        assert_eq!(config.target.layout.backend, backend);
        assert_contains!(printed, "no OpenAPI document");
        assert_contains!(printed, "git");
    }
    Ok(())
}

#[test]
fn names_stay_names() -> Result<()> {
    let names = ["\"a\\", "#b, c]", "2048", "café \u{2028}", "no", "x: {y}"];
    let scratch = Scratch::empty()?;
    names.iter().try_for_each(|name| scratch.write(format!("{name}/a.py"), ""))?;
    assert_eq!(found(&scratch)?.0.target.layout.backend, names);
    Ok(())
}
