//! Start-up, memory and round trip of each server, over its standard input and output.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use super::{median, resident_megabytes};
use crate::workspace::{self, Programs};

const STARTS: usize = 51;
const CALLS: usize = 2001;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let config = std::fs::read_to_string(workspace::root().join("testdata/shop/qarail.yaml"))?;
    let scratch = Scratch::with_config(&config)?;
    scratch.publish()?;

    println!(
        "Medians of {STARTS} starts and {CALLS} calls, as SOLO with the shop's configuration."
    );
    println!("server     first tools/list   idle memory   refused arguments   lightest tool");
    for (server, tool, arguments) in [
        ("contract", "classify_breaking", json!({"change": {"kind": "endpoint_removed"}})),
        ("env", "get_flags", json!({})),
        ("vcs", "current_branch", json!({})),
        ("tracker", "list_envelopes", json!({})),
    ] {
        let program = programs.server(server);
        let starts = (0..STARTS).map(|_| Ok(Session::start(&scratch, &program, "SOLO")?.1));
        let start = median(starts.collect::<Result<_>>()?);

        let (mut session, _) = Session::start(&scratch, &program, "SOLO")?;
        let megabytes = resident_megabytes(session.server.id())?;
        let refused = session.round_trip(tool, json!({"nonsense": 1}), true)?;
        let lightest = session.round_trip(tool, arguments, false)?;
        println!(
            "{server:<8} {:>15.2} ms {megabytes:>10.1} MB {:>16.3} ms {:>12.3} ms ({tool})",
            milliseconds(start),
            milliseconds(refused),
            milliseconds(lightest),
        );
    }
    println!("{:<8} {:>18} {:>13} {:>19}", "goal", "10 ms", "15 MB", "0.5 ms");
    Ok(())
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

/// A bare client, so that the figures are the server's own.
pub(super) struct Session {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Session {
    /// Also returns the time from the start to the first list of tools. That includes the handshake
    /// of the previous protocol revision, the slower way to begin.
    pub(super) fn start(
        scratch: &Scratch,
        program: &Path,
        agent: &str,
    ) -> Result<(Self, Duration)> {
        let mut command = scratch.command(program);
        command.args(["--agent", agent]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let started = Instant::now();
        let mut server = command.spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let mut session = Self { server, input, output: BufReader::new(output), last_id: 0 };

        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        session.ask("initialize", hello)?;
        session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let listed = session.ask("tools/list", json!({}))?;
        let took = started.elapsed();
        ensure!(listed.contains("inputSchema"), "no tools were listed: {listed}");
        Ok((session, took))
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes())?)
    }

    pub(super) fn ask(&mut self, method: &str, params: Value) -> Result<String> {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        )?;
        let mut answer = String::new();
        self.output.read_line(&mut answer)?;
        Ok(answer)
    }

    fn round_trip(&mut self, tool: &str, arguments: Value, is_error: bool) -> Result<Duration> {
        let call = json!({"name": tool, "arguments": arguments});
        let times = (0..CALLS).map(|_| {
            let started = Instant::now();
            let answer = self.ask("tools/call", call.clone())?;
            let took = started.elapsed();
            ensure!(
                serde_json::from_str::<Value>(&answer)?["result"]["isError"] == is_error,
                "{answer}"
            );
            Ok(took)
        });
        Ok(median(times.collect::<Result<_>>()?))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
