//! The env tools under Compose. The engine and the database are not qarail's children, so their
//! cost is in no figure.

use std::fmt::Write;

use anyhow::{Result, ensure};
use qarail_testkit::docker::Docker;
use qarail_testkit::{Programs, Server};
use serde_json::{Map, json};

use super::{Case, Cost, Session, call};

pub(super) const CASES: &[Case] = &[
    ("Compose: `spin_up`, `status`, `logs`, `tear_down`: services", 2, services),
    ("Compose: `seed` and `reset`: rows", 50_000, rows),
];

fn services(programs: &Programs, count: usize) -> Result<Cost> {
    let docker = Docker::new(programs)?;
    let mut services = Map::new();
    for number in 0..count {
        services.insert(format!("worker{number}"), docker.service("seq 100; sleep 600", json!({})));
    }
    let project = docker.project(json!({"services": services}), json!({}))?;
    let mut server = Session::start(&project, &programs.server(Server::Env), "SOLO")?;
    Cost::of_calls(&mut server, |server| {
        for tool in ["spin_up", "status", "logs", "tear_down"] {
            call(server, tool, json!({}))?;
        }
        Ok(())
    })
}

fn rows(programs: &Programs, count: usize) -> Result<Cost> {
    let docker = Docker::new(programs)?;
    let variables = json!({"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "shop"});
    let database = json!({"image": docker.images().postgres, "environment": variables});
    let project =
        docker.project(json!({"services": {"db": database}}), json!({"seed_sql": "seed.sql"}))?;
    let mut sql =
        "CREATE TABLE orders (id integer, product text);\nCOPY orders FROM stdin;\n".to_owned();
    for id in 0..count {
        writeln!(sql, "{id}\tSpoke {id}")?;
    }
    project.write("seed.sql", sql + "\\.\n")?;

    let mut server = Session::start(&project, &programs.server(Server::Env), "SOLO")?;
    call(&mut server, "spin_up", json!({}))?;
    Cost::of_calls(&mut server, |server| {
        let seeded = call(server, "seed", json!({"fixture": "default"}))?;
        ensure!(seeded["rows_affected"]["orders"] == count, "the fixture did not load: {seeded}");
        call(server, "reset", json!({}))
    })
}
