//! The sample application in `testdata/shop`: running it, and its planted defects.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Python, Scratch, command, free_port, workspace};

/// The password of `admin@alder.test`.
pub const ADMIN_PASSWORD: &str = "alder-admin-pass";

/// The variables that hold the passwords of the roles `admin`, `viewer` and `outsider`.
pub const PASSWORDS: [(&str, &str); 3] = [
    ("SHOP_ADMIN_PASSWORD", ADMIN_PASSWORD),
    ("SHOP_VIEWER_PASSWORD", "alder-viewer-pass"),
    ("SHOP_OUTSIDER_PASSWORD", "birch-admin-pass"),
];

/// The folder of the shop's files.
pub fn source() -> PathBuf {
    workspace::root().join("testdata/shop")
}

/// The shop in a scratch repository with a bare remote, for qarail to start as a process on SQLite.
pub fn as_process() -> Result<Scratch> {
    let scratch = Scratch::copy_of(&source())?;
    let python = json!(Python::shop()?.interpreter());
    let config = scratch.read("qarail.yaml")?;
    let (start, rest) =
        config.split_once("  environment:").context("the shop has no environment")?;
    let (_, auth) = rest.split_once("  auth:").context("the shop has no login")?;
    let environment = format!(
        "  environment:
    start: [{python}, -m, uvicorn, 'api.main:app', --port, '{{port}}']
    migrate: {{command: [{python}, -m, api.manage, migrate]}}
    fixtures: {{default: {{command: [{python}, -m, api.manage, seed]}}}}
  tests:
    api: {{command: [{python}, -m, pytest, -q]}}
"
    );
    scratch.write("qarail.yaml", format!("{start}{environment}  auth:{auth}"))?;
    std::fs::remove_file(scratch.root().join("compose.yaml"))?;
    scratch.publish()?;
    Ok(scratch)
}

/// The shop in a scratch repository with a bare remote, running on SQLite as an external target.
/// It stops on drop.
#[derive(Debug)]
pub struct Shop {
    // Fields drop in order, and the process has to stop before its folder is removed.
    process: Option<KillOnDrop>,
    scratch: Scratch,
    address: SocketAddr,
}

impl Shop {
    /// Migrates and seeds a new database, and serves it on a free port.
    pub fn start() -> Result<Self> {
        let scratch = Scratch::copy_of(&source())?;
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, free_port()?));
        let external =
            format!("mode: external\n    allow_writes: true\n    api_url: http://{address}");
        scratch.replace("qarail.yaml", "mode: compose", &external)?;
        scratch.publish()?;

        let mut shop = Self { process: None, scratch, address };
        command::output(shop.module("api.manage")?.args(["migrate", "seed"]))?;
        shop.restart()?;
        Ok(shop)
    }

    /// The repository that it runs from.
    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// Its address, without a final slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves the working tree as it is now, at the same address and with the same data.
    pub fn restart(&mut self) -> Result<()> {
        self.process = None;
        let mut uvicorn = self.module("uvicorn")?;
        uvicorn.args(["api.main:app", "--log-level=warning"]);
        uvicorn.arg(format!("--port={}", self.address.port()));
        let KillOnDrop(process) = self.process.insert(KillOnDrop(uvicorn.spawn()?));

        let deadline = Instant::now() + Duration::from_secs(60);
        while TcpStream::connect(self.address).is_err() {
            if let Some(status) = process.try_wait()? {
                bail!("the shop ended as it started: {status}");
            }
            ensure!(Instant::now() < deadline, "the shop did not start within a minute");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    fn module(&self, module: &str) -> Result<Command> {
        let database = self.scratch.home().join("shop.db");
        let mut command = self.scratch.command(Python::shop()?.interpreter());
        // Without `-B`, cached bytecode could hide an edit made in the same second as a start.
        command.args(["-B", "-m", module]).stdin(Stdio::null());
        command.env("DATABASE_URL", format!("sqlite:///{}", database.display()));
        Ok(command)
    }
}

#[derive(Debug)]
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The planted defects, from `testdata/shop-defects.json`.
pub fn defects() -> Result<Vec<Defect>> {
    Ok(serde_json::from_str(include_str!("../../../testdata/shop-defects.json"))?)
}

/// The planted defect with this `id`.
pub fn defect(id: &str) -> Result<Defect> {
    let found = defects()?.into_iter().find(|defect| defect.id == id);
    found.with_context(|| format!("the shop has no defect `{id}`"))
}

/// A defect that was planted on purpose.
#[derive(Debug, Deserialize)]
pub struct Defect {
    /// A short name, such as `invoice-currency`.
    pub id: String,
    /// Such as `GET /v1/invoices`.
    pub endpoint: String,
    /// The other endpoints in which it shows.
    pub also_in: Vec<String>,
    /// A sentence that says what is wrong.
    pub wrong: String,
    /// The cheapest way to find it.
    pub found_by: FoundBy,
    /// Whether its ticket has to be restricted.
    #[serde(default)]
    pub security: bool,
    /// For a defect that is found by a request: that request, and the right answer.
    pub request: Option<Request>,
    /// The edit that mends it.
    pub fix: Fix,
}

/// A way to find a defect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FoundBy {
    /// `diff_openapi`. A live check finds such a defect too.
    SpecDiff,
    /// `check_contract`.
    LiveCheck,
    /// `http_request` with expectations, since no contract shows the defect.
    Request,
}

/// A GET, and how a mended shop answers it.
#[derive(Debug, Deserialize)]
#[expect(missing_docs, reason = "the fields are the arguments of `http_request`")]
pub struct Request {
    pub role: String,
    pub path: String,
    pub status: u16,
    /// Values of the body, by JSON pointer.
    pub json: BTreeMap<String, Value>,
}

/// Replaces the one `old` in `file` with `new`.
#[derive(Debug, Deserialize)]
#[expect(missing_docs, reason = "the sentence above covers the fields")]
pub struct Fix {
    pub file: String,
    pub old: String,
    pub new: String,
}

impl Fix {
    /// Edits the working tree directly, without any server.
    pub fn apply(&self, scratch: &Scratch) -> Result<()> {
        scratch.replace(&self.file, &self.old, &self.new)
    }
}
