//! Fixtures, and wiping what they and the application wrote.

use anyhow::Result;
use qarail_testkit::Client;
use serde_json::{Value, json};

use super::rig::{App, Project, Rig, free_port, mentions, same, with};

const SCHEMA: &str = r#"CREATE TABLE notes (id serial PRIMARY KEY, body text NOT NULL);
ALTER DATABASE notes SET search_path = "$user", public, extra;"#;

fn postgres(rig: &Rig<'_>, volumes: Value) -> Value {
    json!({
        "image": rig.images.postgres,
        "environment": {"POSTGRES_PASSWORD": "notes-pass", "POSTGRES_DB": "notes"},
        "healthcheck": {"test": "pg_isready -h 127.0.0.1", "interval": "300ms", "start_period": "60s"},
        "volumes": volumes,
    })
}

fn query(project: &Project<'_>, up: &Value, sql: &str) -> Result<String> {
    project.exec(up, "db", &["psql", "-U", "postgres", "-At", "-c", sql, "notes"])
}

pub(super) async fn fixtures_load_whole_or_not_at_all(rig: &Rig<'_>) -> Result<()> {
    let api = json!({
        "image": rig.images.probe,
        "command": ["python", "-c", include_str!("apps/one_connection.py")],
        "depends_on": {"db": {"condition": "service_healthy"}},
        "ports": ["8000"],
    });
    let db = postgres(rig, json!(["./init:/docker-entrypoint-initdb.d:ro"]));
    let project = rig.project(
        json!({"services": {"api": api, "db": db}}),
        json!({"seed_sql": "seed/two.sql"}),
    )?;
    project.write("init/schema.sql", SCHEMA)?;
    let two = "\u{feff}BEGIN;\r\nINSERT INTO notes (body) VALUES ('é \\! x');\r\nCOPY notes (body) FROM stdin;\r\nb\r\n\\.\r\nCOMMIT;";
    project.write("seed/two.sql", two)?;
    let agent = project.agent("run").await?;
    let up = agent.call("spin_up", json!({})).await?;
    let app = App::at(&up["api_url"])?;

    // A write before the seed belongs to no fixture, so a reset must not bring it back.
    query(&project, &up, "INSERT INTO notes (body) VALUES ('stray')")?;
    same(
        &agent.call("seed", json!({"fixture": "default"})).await?["rows_affected"],
        json!({"notes": 2}),
    )?;
    bad_fixtures_change_nothing(&project, &agent).await?;
    a_hung_fixture_is_ended(&project, &up).await?;
    same(app.get("/")?, 3)?;

    for is_cloned in [false, true] {
        query(&project, &up, "CREATE TABLE stray ()")?;
        let reset = agent.call("reset", json!({})).await?;
        same([&reset["cloned"], &reset["restarted"]], json!([is_cloned, ["api"]]))?;
        same(app.get("/")?, 2)?;
    }
    same(
        query(
            &project,
            &up,
            "SELECT body, current_setting('search_path') FROM notes WHERE id = 1",
        )?,
        r#"é \! x|"$user", public, extra"#,
    )?;

    query(&project, &up, "INSERT INTO notes (body) VALUES ('dumped')")?;
    project.write(
        "seed/dump.sql",
        project.exec(&up, "db", &["pg_dump", "-U", "postgres", "notes"])?,
    )?;
    same(
        &agent.call("reset", json!({"fixture": "dump"})).await?["rows_affected"],
        json!({"notes": 3}),
    )?;
    same(app.get("/")?, 3)?;

    let error = agent.refusal("invalid_argument", "reset", json!({"fixture": "clash"})).await?;
    mentions(&error, &["stopped part-way", "call `reset` again"])?;
    same(&agent.call("status", json!({})).await?["fixture"], Value::Null)?;
    same(app.get("/")?, 0)?;
    query(&project, &up, "CREATE DATABASE audit")?;
    let reset = agent.call("reset", json!({})).await?;
    mentions(&reset["warnings"], &["NOT wiped: `audit`;"])?;
    same(&reset["fixture"], "dump")
}

async fn bad_fixtures_change_nothing(project: &Project<'_>, agent: &Client) -> Result<()> {
    let good = "INSERT INTO notes (body) VALUES ('half');";
    let fixtures = [
        (
            "clash",
            format!("{good}\nCOMMIT;\nINSERT INTO notes (body) VALUES (NULL);"),
            "line 3: ERROR",
        ),
        ("shell", format!("{good}\n\\! touch /tmp/ran"), "line 2 holds the psql command"),
    ];
    for (name, sql, cause) in fixtures {
        project.write(format!("seed/{name}.sql"), sql)?;
        mentions(
            &agent.refusal("invalid_argument", "seed", json!({"fixture": name})).await?,
            &[cause],
        )?;
    }
    mentions(
        &agent.refusal("not_found", "reset", json!({"fixture": "clahs"})).await?,
        &["`clash`?"],
    )?;
    same(&agent.call("status", json!({})).await?["fixture"], "default")
}

async fn a_hung_fixture_is_ended(project: &Project<'_>, up: &Value) -> Result<()> {
    let patient = project.read("qarail.yaml")?;
    project.write(
        "qarail.yaml",
        patient.replace(r#""seed_sql""#, r#""startup_timeout_s":5,"seed_sql""#),
    )?;
    let hasty = project.agent("run").await?;
    project.write("qarail.yaml", patient)?;

    project.write(
        "seed/hang.sql",
        "INSERT INTO notes (body) VALUES ('late'); SELECT pg_sleep(600);",
    )?;
    mentions(
        &hasty.refusal("timeout", "seed", json!({"fixture": "hang"})).await?,
        &["fixture `hang`"],
    )?;
    same(
        query(project, up, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")?,
        "0",
    )
}

pub(super) async fn any_database_is_wiped(rig: &Rig<'_>) -> Result<()> {
    let volume = json!({"volumes": ["rows:/data"]});
    let tool = with(with(rig.script("true"), volume.clone()), json!({"profiles": ["tools"]}));
    let services = json!({"store": with(rig.script("sleep 600"), volume), "tool": tool});
    let settings = json!({
        "db_service": "store",
        "migrate": {"service": "tool", "command": ["touch", "/data/schema"]},
        "fixtures": {
            "demo": {"service": "store", "command": ["touch", "/data/demo"]},
            "broken": {"service": "store", "command": ["cat", "/absent"]},
        },
    });
    let project = rig.project(json!({"services": services, "volumes": {"rows": {}}}), settings)?;
    let agent = project.agent("run").await?;
    let up = agent.call("spin_up", json!({})).await?;

    same(&agent.call("seed", json!({"fixture": "demo"})).await?["rows_affected"], json!({}))?;
    project.exec(&up, "store", &["touch", "/data/stray"])?;
    agent.call("reset", json!({})).await?;
    same(project.exec(&up, "store", &["ls", "/data"])?, "demo\nschema")?;
    mentions(
        &agent.refusal("unavailable", "seed", json!({"fixture": "broken"})).await?,
        &["/absent"],
    )
}

pub(super) async fn shared_data_is_never_wiped(rig: &Rig<'_>) -> Result<()> {
    let volume = format!("qarail-e2e-external-{}", free_port()?);
    let compose = json!({
        "services": {"db": postgres(rig, json!(["kept:/var/lib/postgresql/data"]))},
        "volumes": {"kept": {"name": volume, "external": true}},
    });
    let project = rig.project(compose, json!({}))?;
    project.docker(&["volume", "create", &volume])?;
    let outcome = async {
        let agent = project.agent("run").await?;
        let up = agent.call("spin_up", json!({})).await?;
        mentions(&up["warnings"], &[&volume])?;
        query(&project, &up, "CREATE TABLE precious ()")?;
        mentions(&agent.refusal("conflict", "reset", json!({})).await?, &[&volume])?;
        let rival = project.agent("rival").await?;
        mentions(&rival.refusal("conflict", "spin_up", json!({})).await?, &["-db-1` is using"])?;
        agent.call("tear_down", json!({})).await?;
        agent.call("spin_up", json!({})).await?;
        query(&project, &up, "TABLE precious").map(drop)
    };
    let outcome = outcome.await;
    project.qarail(&["env", "prune", "--all"])?;
    project.docker(&["volume", "rm", &volume])?;
    outcome
}
