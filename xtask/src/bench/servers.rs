//! Start-up, memory and round trip of each server, over its standard input and output.

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, Scratch, Server, shop};
use serde_json::{Value, json};

use super::session::Session;
use super::{median_milliseconds, resident_megabytes};

const STARTS: usize = 51;
const CALLS: usize = 2001;

pub(crate) fn run(programs: &Programs) -> Result<()> {
    let config = std::fs::read_to_string(shop::source().join("qarail.yaml"))?;
    let scratch = Scratch::with_config(&config)?;
    scratch.publish()?;

    println!(
        "Medians of {STARTS} starts and {CALLS} calls, as SOLO with the shop's configuration."
    );
    println!("server     first tools/list   idle memory   refused arguments   lightest tool");
    for (server, tool, arguments) in [
        (Server::Contract, "classify_breaking", json!({"change": {"kind": "endpoint_removed"}})),
        (Server::Env, "get_flags", json!({})),
        (Server::Vcs, "current_branch", json!({})),
        (Server::Tracker, "list_envelopes", json!({})),
    ] {
        let program = programs.server(server);
        let mut starts = Vec::new();
        for _ in 0..STARTS {
            starts.push(Session::start(&scratch, &program, "SOLO")?.startup_time);
        }
        let start = median_milliseconds(starts);

        let mut session = Session::start(&scratch, &program, "SOLO")?;
        let memory = resident_megabytes(session.process_id())?;
        let refused = round_trip(&mut session, tool, &json!({"nonsense": 1}), Expected::Failure)?;
        let lightest = round_trip(&mut session, tool, &arguments, Expected::Success)?;
        println!(
            "{server:<8} {start:>15.2} ms {memory:>10.1} MB {refused:>16.3} ms \
             {lightest:>12.3} ms ({tool})"
        );
    }
    println!("{:<8} {:>18} {:>33}", "goal", "10 ms", "0.5 ms");
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Success,
    Failure,
}

/// The median milliseconds of a call.
fn round_trip(
    session: &mut Session,
    tool: &str,
    arguments: &Value,
    expected: Expected,
) -> Result<f64> {
    let is_error = expected == Expected::Failure;
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let answer = session.call(tool, arguments.clone())?;
        ensure!(answer.result["isError"] == is_error, "{}", answer.result);
        times.push(answer.time);
    }
    Ok(median_milliseconds(times))
}
