//! The env tools on an application that is a process.

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, Scratch, Server};
use serde_json::{Map, Value, json};

use super::{Case, Cost, Session, call, repeat};

pub(super) const CASES: &[Case] = &[
    ("`spin_up`, `status`, `seed`, `reset`, `tear_down`: files", 500, life),
    ("`logs`: lines", 50_000, logs),
    ("`set_flag`, `get_flags`, `set_clock`: flags", 80, flags),
    ("`run_test`: tests, a tenth failing", 10_000, tests),
];

const CONFIG: &str = "
target:
  environment:
    start: [sh, -c, 'cat greeting; exec python3 -m http.server --bind 127.0.0.1 $PORT']
    fixtures: {default: {command: [cp, -R, src, data]}}
  tests:
    all: {command: [sh, -c, 'cp cases.xml report.xml; exit 1'], junit: report.xml}
";

/// An application of `files`, which prints `lines` as it starts, and a server for it.
fn project(programs: &Programs, files: usize, lines: usize) -> Result<(Scratch, Session)> {
    let scratch = Scratch::with_config(CONFIG)?;
    scratch.write("greeting", "GET /items 200\n".repeat(lines))?;
    for file in 0..files {
        scratch.write(format!("src/m{}/f{file}.py", file / 25), format!("NUMBER = {file}\n"))?;
    }
    scratch.publish()?;
    let server = Session::start(&scratch, &programs.server(Server::Env), "SOLO")?;
    Ok((scratch, server))
}

fn life(programs: &Programs, files: usize) -> Result<Cost> {
    let (_scratch, mut server) = project(programs, files, 0)?;
    Cost::of_calls(&mut server, |server| {
        // The second start finds the application running.
        repeat(server, 2, "spin_up", json!({}))?;
        call(server, "status", json!({}))?;
        call(server, "seed", json!({"fixture": "default"}))?;
        call(server, "reset", json!({}))?;
        call(server, "tear_down", json!({}))
    })
}

fn logs(programs: &Programs, lines: usize) -> Result<Cost> {
    let (_scratch, mut server) = project(programs, 1, lines)?;
    call(&mut server, "spin_up", json!({}))?;
    let cost = Cost::of_calls(&mut server, |server| {
        repeat(
            server,
            30,
            "logs",
            json!({"service": "app", "tail": lines / 100, "offset": lines / 10}),
        )
    });
    call(&mut server, "tear_down", json!({}))?;
    cost
}

fn flags(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = project(programs, 1, 0)?;
    let flags: Map<_, Value> = (0..count).map(|flag| (format!("f{flag}"), json!(true))).collect();
    call(&mut server, "spin_up", json!({}))?;
    call(&mut server, "reset", json!({"flags": flags}))?;
    let cost = Cost::of_calls(&mut server, |server| {
        for round in 0..30 {
            call(server, "set_flag", json!({"key": "round", "value": round}))?;
            call(server, "set_clock", json!({"iso_timestamp": "2030-06-01T09:00:00Z"}))?;
            call(server, "get_flags", json!({}))?;
        }
        Ok(())
    });
    call(&mut server, "tear_down", json!({}))?;
    cost
}

fn tests(programs: &Programs, count: usize) -> Result<Cost> {
    let (scratch, mut server) = project(programs, 1, 0)?;
    let mut cases = String::new();
    for test in 0..count {
        let failure = if test % 10 == 0 { "<failure message='19 is not 20'/>" } else { "" };
        let unit = format!("shop.Module{}Test", test / 100);
        cases +=
            &format!("<testcase classname='{unit}' name='holds_{test}'>{failure}</testcase>\n");
    }
    scratch.write("cases.xml", format!("<testsuite name='all'>{cases}</testsuite>"))?;
    Cost::of_calls(&mut server, |server| {
        let ran = call(server, "run_test", json!({"name": "all"}))?;
        ensure!(ran["failed"] == count / 10, "the report was not read: {ran}");
        Ok(())
    })
}
