//! A bare MCP client on standard input and output, so that the figures are the server's own.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

/// The server is killed on drop.
pub(super) struct Session {
    /// From the start of the process to its first list of tools. That includes the handshake of
    /// the previous protocol revision, which is the slower way to begin.
    pub(super) startup_time: Duration,
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

/// The answer to a call.
pub(super) struct Answer {
    pub(super) result: Value,
    /// Until it was read, and before it was parsed.
    pub(super) time: Duration,
}

impl Session {
    pub(super) fn start(scratch: &Scratch, program: &Path, agent: &str) -> Result<Self> {
        let mut command = scratch.command(program);
        command.args(["--agent", agent]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let started = Instant::now();
        let mut server = command.spawn()?;
        let input = server.stdin.take().context("the server has no input")?;
        let output = BufReader::new(server.stdout.take().context("the server has no output")?);
        let mut session = Self { startup_time: Duration::ZERO, server, input, output, last_id: 0 };

        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        session.ask("initialize", hello)?;
        session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let listed = session.ask("tools/list", json!({}))?;
        session.startup_time = started.elapsed();
        ensure!(listed.contains("inputSchema"), "no tools were listed: {listed}");
        Ok(session)
    }

    pub(super) fn call(&mut self, tool: &str, arguments: Value) -> Result<Answer> {
        let call = json!({"name": tool, "arguments": arguments});
        let started = Instant::now();
        let line = self.ask("tools/call", call)?;
        let time = started.elapsed();

        let result = line.parse::<Value>()?["result"].take();
        ensure!(result.is_object(), "`{tool}` was answered with {line}");
        Ok(Answer { result, time })
    }

    pub(super) fn process_id(&self) -> u32 {
        self.server.id()
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<String> {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        Ok(line)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
