//! Fixtures, and wiping what they and the application wrote.

use anyhow::Result;
use qarail_testkit::Project;
use qarail_testkit::docker::{App, Docker};
use qarail_testkit::{Client, free_port};
use serde_json::{Value, json};

use super::status;
use crate::{assert_mentions, docker};

const SCHEMA: &str = r#"CREATE TABLE notes (id serial PRIMARY KEY, body text NOT NULL);
ALTER DATABASE notes SET search_path = "$user", public, extra;"#;

/// Two notes, with a byte order mark, Windows line ends, a transaction of its own, a `COPY`, and
/// text that looks like a psql command.
const DEFAULT_FIXTURE: &str = "\u{feff}BEGIN;\r\nINSERT INTO notes (body) VALUES ('é \\! x');\r\n\
                               COPY notes (body) FROM stdin;\r\nb\r\n\\.\r\nCOMMIT;";

/// Fails on its third line, after it has committed a note.
const CLASHING_FIXTURE: &str =
    "INSERT INTO notes (body) VALUES ('half');\nCOMMIT;\nINSERT INTO notes (body) VALUES (NULL);";

#[tokio::test]
async fn a_reset_keeps_only_the_fixture_and_restarts_an_api_that_cannot_reconnect() -> Result<()> {
    let notes = Notes::start().await?;
    notes.query("INSERT INTO notes (body) VALUES ('written before the seed')")?;
    notes.seed().await?;
    assert_eq!(notes.app.get("/")?, 3);

    // The seeded database holds more than the fixture, so the first reset cannot be a clone of it.
    for is_cloned in [false, true] {
        notes.query("CREATE TABLE stray ()")?;
        let reset = notes.env.call("reset", json!({})).await?;
        assert_eq!(reset["cloned"], is_cloned, "{reset:#}");
        assert_eq!(reset["restarted"], json!(["api"]), "{reset:#}");
        assert_eq!(notes.app.get("/")?, 2);
    }
    assert_eq!(notes.query("SELECT body FROM notes WHERE id = 1")?, r"é \! x");
    assert_eq!(notes.query("SHOW search_path")?, r#""$user", public, extra"#);
    Ok(())
}

#[tokio::test]
async fn a_fixture_is_loaded_anew_once_its_template_is_old_or_the_clock_is_set() -> Result<()> {
    let notes = Notes::start().await?;
    notes.project.write("seed/now.sql", "INSERT INTO notes (body) VALUES (now());")?;
    let loaded_at = async |arguments| {
        notes.env.call("reset", arguments).await?;
        notes.query("SELECT body FROM notes")
    };
    let first = loaded_at(json!({"fixture": "now"})).await?;
    assert_eq!(loaded_at(json!({})).await?, first);

    // A template's comment starts with the second in which it was kept.
    notes.query(&notes.query(
        r"SELECT format('COMMENT ON DATABASE %I IS %L;', datname,
              regexp_replace(shobj_description(oid, 'pg_database'), '^\d+', '1'))
          FROM pg_database WHERE datname ~ '^qarail_' AND datname <> 'qarail_old'",
    )?)?;
    let second = loaded_at(json!({})).await?;
    assert_ne!(second, first);
    assert_ne!(loaded_at(json!({"clock": "2030-06-01T09:00:00Z"})).await?, second);
    Ok(())
}

#[tokio::test]
async fn a_fixture_that_is_refused_changes_nothing() -> Result<()> {
    let notes = Notes::start().await?;
    notes.seed().await?;

    notes.project.write("seed/clash.sql", CLASHING_FIXTURE)?;
    let clash = notes.env.refusal("invalid_argument", "seed", json!({"fixture": "clash"})).await?;
    assert_mentions(&clash, "line 3: ERROR");

    let with_command = "INSERT INTO notes (body) VALUES ('half');\n\\! touch /tmp/ran";
    notes.project.write("seed/shell.sql", with_command)?;
    let shell = notes.env.refusal("invalid_argument", "seed", json!({"fixture": "shell"})).await?;
    assert_mentions(&shell, "line 2 holds the psql command");

    let misspelt = notes.env.refusal("not_found", "reset", json!({"fixture": "clahs"})).await?;
    assert_mentions(&misspelt, "`clash`?");

    assert_eq!(status(&notes.env).await?["fixture"], "default");
    assert_eq!(notes.app.get("/")?, 2);
    Ok(())
}

#[tokio::test]
async fn a_hung_fixture_is_ended_and_changes_nothing() -> Result<()> {
    let notes = Notes::start().await?;
    notes.seed().await?;
    let hang = "INSERT INTO notes (body) VALUES ('late'); SELECT pg_sleep(600);";
    notes.project.write("seed/hang.sql", hang)?;
    notes.project.replace("qarail.yaml", r#""seed_sql""#, r#""startup_timeout_s":5,"seed_sql""#)?;
    let hasty = notes.project.env_client("run").await?;

    let error = hasty.refusal("timeout", "seed", json!({"fixture": "hang"})).await?;
    assert_mentions(&error, "fixture `hang`");
    let sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    assert_eq!(notes.query(sleeping)?, "0");
    assert_eq!(notes.app.get("/")?, 2);
    Ok(())
}

#[tokio::test]
async fn a_dump_is_a_fixture_and_a_reset_wipes_every_database_unless_one_is_named() -> Result<()> {
    let notes = Notes::start().await?;
    notes.seed().await?;
    notes.query("INSERT INTO notes (body) VALUES ('dumped')")?;
    let dump = notes.project.exec(&notes.stack, "db", &["pg_dump", "-U", "postgres", "notes"])?;
    notes.project.write("seed/dump.sql", dump)?;
    notes.query("CREATE DATABASE audit")?;

    let reset = notes.env.call("reset", json!({"fixture": "dump"})).await?;
    assert_eq!(reset["rows_affected"], json!({"notes": 3}));
    assert_eq!(notes.query("SELECT count(*) FROM pg_database WHERE datname = 'audit'")?, "0");
    assert_eq!(notes.app.get("/")?, 3);
    Ok(())
}

#[tokio::test]
async fn a_reset_that_stops_part_way_says_so_and_the_next_loads_the_last_good_fixture() -> Result<()>
{
    let notes = Notes::start().await?;
    notes.project.write("seed/one.sql", "INSERT INTO notes (body) VALUES ('one');")?;
    notes.project.write("seed/clash.sql", CLASHING_FIXTURE)?;
    notes.env.call("seed", json!({"fixture": "one"})).await?;

    let error = notes.env.refusal("invalid_argument", "reset", json!({"fixture": "clash"})).await?;
    assert_mentions(&error, "stopped part-way");
    assert_mentions(&error, "call `reset` again");
    assert_eq!(status(&notes.env).await?["fixture"], Value::Null);
    assert_eq!(notes.app.get("/")?, 0);

    assert_eq!(notes.env.call("reset", json!({})).await?["fixture"], "one");
    Ok(())
}

#[tokio::test]
async fn any_database_is_wiped() -> Result<()> {
    let docker = docker()?;
    let services = json!({
        "store": docker.service("sleep 600", json!({"volumes": ["rows:/data"]})),
        "tool": docker.service("true", json!({"volumes": ["rows:/data"], "profiles": ["tools"]})),
    });
    let settings = json!({
        "db_service": "store",
        "migrate": {"service": "tool", "command": ["touch", "/data/schema"]},
        "fixtures": {
            "demo": {"service": "store", "command": ["touch", "/data/demo"]},
            "broken": {"service": "store", "command": ["cat", "/absent"]},
        },
    });
    let project =
        docker.project(json!({"services": services, "volumes": {"rows": {}}}), settings)?;
    let env = project.env_client("run").await?;
    let stack = env.call("spin_up", json!({})).await?;

    let seeded = env.call("seed", json!({"fixture": "demo"})).await?;
    assert_eq!(seeded["rows_affected"], json!({}));
    project.exec(&stack, "store", &["touch", "/data/stray"])?;
    env.call("reset", json!({})).await?;
    assert_eq!(project.exec(&stack, "store", &["ls", "/data"])?, "demo\nschema");

    let error = env.refusal("unavailable", "seed", json!({"fixture": "broken"})).await?;
    assert_mentions(&error, "/absent");
    Ok(())
}

#[tokio::test]
async fn a_database_in_the_persons_folder_is_neither_seen_nor_written() -> Result<()> {
    let docker = docker()?;
    let compose =
        json!({"services": {"db": postgres(&docker, "./pgdata:/var/lib/postgresql/data")}});
    let project = docker.project(compose, json!({"seed_sql": "seed.sql"}))?;
    project.write("pgdata/PG_VERSION", "theirs")?;
    project.write("seed.sql", "CREATE TABLE t (a text);\r\nINSERT INTO t VALUES ('a\r\nb');\r\nCOPY t FROM stdin;\r\ncd\r\n\\.\r\n")?;

    let env = project.env_client("run").await?;
    let stack = env.call("spin_up", json!({})).await?;
    env.call("reset", json!({"fixture": "default"})).await?;
    assert_eq!(query(&project, &stack, "SELECT sum(length(a)) FROM t")?, "6");
    assert_eq!(project.root().join("pgdata").read_dir()?.count(), 1);
    Ok(())
}

#[tokio::test]
async fn shared_data_is_never_wiped() -> Result<()> {
    let docker = docker()?;
    let name = format!("qarail-e2e-external-{}", free_port()?);
    let compose = json!({
        "services": {"db": postgres(&docker, "kept:/var/lib/postgresql/data")},
        "volumes": {"kept": {"name": name, "external": true}},
    });
    let project = docker.project(compose, json!({"share": [name]}))?;
    let _volume = ExternalVolume::create(&project, &name)?;

    let env = project.env_client("run").await?;
    let stack = env.call("spin_up", json!({})).await?;
    assert_mentions(&stack["warnings"], &name);
    query(&project, &stack, "CREATE TABLE precious ()")?;
    assert_mentions(&env.refusal("conflict", "reset", json!({})).await?, &name);

    let rival = project.env_client("rival").await?;
    assert_mentions(&rival.refusal("conflict", "spin_up", json!({})).await?, "-db-1` is using");

    env.call("tear_down", json!({})).await?;
    env.call("spin_up", json!({})).await?;
    query(&project, &stack, "TABLE precious")?;
    env.call("tear_down", json!({})).await?;
    Ok(())
}

/// A running stack: PostgreSQL with an empty table of notes, and an API that counts them.
struct Notes {
    env: Client,
    app: App,
    stack: Value,
    project: Project,
}

impl Notes {
    async fn start() -> Result<Self> {
        let docker = docker()?;
        let api = json!({
            "image": docker.images().probe,
            "init": true,
            "command": ["python", "-c", include_str!("apps/one_connection.py")],
            "depends_on": {"db": {"condition": "service_healthy"}},
            "ports": ["8000"],
        });
        let db = postgres(&docker, "./init:/docker-entrypoint-initdb.d:ro");
        let compose = json!({"services": {"api": api, "db": db}});
        let project = docker.project(compose, json!({"seed_sql": "seed/two.sql"}))?;
        project.write("init/schema.sql", SCHEMA)?;
        project.write("seed/two.sql", DEFAULT_FIXTURE)?;

        let env = project.env_client("run").await?;
        let stack = env.call("spin_up", json!({})).await?;
        Ok(Self { env, app: App::at(&stack["api_url"])?, stack, project })
    }

    async fn seed(&self) -> Result<()> {
        let seeded = self.env.call("seed", json!({"fixture": "default"})).await?;
        assert_eq!(seeded["rows_affected"], json!({"notes": 2}));
        Ok(())
    }

    fn query(&self, sql: &str) -> Result<String> {
        query(&self.project, &self.stack, sql)
    }
}

fn postgres(docker: &Docker, volume: &str) -> Value {
    json!({
        "image": docker.images().postgres,
        "environment": {
            "POSTGRES_PASSWORD": "notes-pass", "POSTGRES_DB": "notes",
            "POSTGRES_INITDB_ARGS": "--no-sync",
        },
        "healthcheck": {"test": "pg_isready -h 127.0.0.1", "interval": "2s", "start_period": "120s"},
        "volumes": [volume],
    })
}

fn query(project: &Project, stack: &Value, sql: &str) -> Result<String> {
    project.exec(stack, "db", &["psql", "-U", "postgres", "-At", "-c", sql, "notes"])
}

/// A volume that no stack owns. It is removed on drop.
struct ExternalVolume<'a> {
    project: &'a Project,
    name: &'a str,
}

impl<'a> ExternalVolume<'a> {
    fn create(project: &'a Project, name: &'a str) -> Result<Self> {
        project.docker(&["volume", "create", name])?;
        Ok(Self { project, name })
    }
}

impl Drop for ExternalVolume<'_> {
    fn drop(&mut self) {
        // The containers that use it have to go first.
        let pruned = self.project.qarail(&["env", "prune", "--all", "--in-use"]);
        let removed = self.project.docker(&["volume", "rm", self.name]);
        if !std::thread::panicking() {
            pruned.unwrap();
            removed.expect("the volume outlives every stack");
        }
    }
}
