//! The sample application in `testdata/shop`: copying it, running it, and mending its defects.

use std::collections::BTreeMap;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use qarail_testkit::Scratch;
use serde::Deserialize;
use serde_json::Value;

use crate::python::Python;
use crate::workspace;

/// The variables that hold the passwords of the roles `admin`, `viewer` and `outsider`.
pub(crate) const PASSWORDS: [(&str, &str); 3] = [
    ("SHOP_ADMIN_PASSWORD", "alder-admin-pass"),
    ("SHOP_VIEWER_PASSWORD", "alder-viewer-pass"),
    ("SHOP_OUTSIDER_PASSWORD", "birch-admin-pass"),
];

pub(crate) fn source() -> PathBuf {
    workspace::root().join("testdata/shop")
}

/// A copy of the shop's files, which is no repository yet.
pub(crate) fn copy() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(source().join(&folder))? {
            let entry = entry?;
            let (name, path) =
                (entry.file_name().display().to_string(), folder.join(entry.file_name()));
            // Hidden folders and caches are what running the shop in place leaves behind.
            if !entry.file_type()?.is_dir() {
                scratch.write(path, fs::read(entry.path())?)?;
            } else if !name.starts_with(['.', '_']) {
                folders.push(path);
            }
        }
    }
    Ok(scratch)
}

/// Replaces the one `old` in the file at `path`.
pub(crate) fn replace(scratch: &Scratch, path: &str, old: &str, new: &str) -> Result<()> {
    let text = scratch.read(path)?;
    ensure!(text.matches(old).count() == 1, "{path} does not hold {old:?} exactly once");
    scratch.write(path, text.replace(old, new))
}

/// The shop in a scratch repository with a bare remote, running on SQLite as an external target.
/// It stops on drop.
pub(crate) struct Shop {
    // Before the scratch, so that it stops before its folder goes.
    server: Option<Server>,
    scratch: Scratch,
    address: SocketAddr,
}

impl Shop {
    pub(crate) fn start() -> Result<Self> {
        let scratch = copy()?;
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let external = format!("mode: external\n    api_url: http://{address}");
        replace(&scratch, "qarail.yaml", "mode: compose", &external)?;
        scratch.publish()?;

        let mut shop = Self { server: None, scratch, address };
        workspace::run(shop.module("api.manage")?.args(["migrate", "seed"]))?;
        shop.restart()?;
        Ok(shop)
    }

    pub(crate) fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// Its address, without a final slash.
    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves the working tree as it is now, at the same address and with the same data.
    pub(crate) fn restart(&mut self) -> Result<()> {
        self.server = None;
        let mut uvicorn = self.module("uvicorn")?;
        uvicorn.args([
            "api.main:app",
            "--log-level=warning",
            &format!("--port={}", self.address.port()),
        ]);
        let server = self.server.insert(Server(uvicorn.spawn()?));

        let give_up = Instant::now() + Duration::from_secs(60);
        while TcpStream::connect(self.address).is_err() {
            if let Some(status) = server.0.try_wait()? {
                bail!("the shop ended as it started: {status}");
            }
            ensure!(Instant::now() < give_up, "the shop did not start within a minute");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    fn module(&self, module: &str) -> Result<Command> {
        let database = self.scratch.home().join("shop.db");
        let mut command = self.scratch.command(Python::shop()?.interpreter());
        // Without `-B`, an edit within the second of a start could be hidden by cached bytecode.
        command.args(["-B", "-m", module]).stdin(Stdio::null());
        command.env("DATABASE_URL", format!("sqlite:///{}", database.display()));
        Ok(command)
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The planted defects, from `testdata/shop-defects.json`.
pub(crate) fn defects() -> Result<Vec<Defect>> {
    Ok(serde_json::from_str(include_str!("../../testdata/shop-defects.json"))?)
}

#[derive(Debug, Deserialize)]
pub(crate) struct Defect {
    pub(crate) id: String,
    /// Such as `GET /v1/invoices`.
    pub(crate) endpoint: String,
    /// The other endpoints in which it shows.
    pub(crate) also_in: Vec<String>,
    pub(crate) wrong: String,
    pub(crate) found_by: FoundBy,
    #[serde(default)]
    pub(crate) security: bool,
    /// For a defect that is found by a request: that request, and the right answer.
    pub(crate) request: Option<Request>,
    pub(crate) fix: Fix,
}

/// The cheapest way to find a defect. A live check also finds what a diff of the specs does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FoundBy {
    SpecDiff,
    LiveCheck,
    Request,
}

/// A GET, and how a mended shop answers it.
#[derive(Debug, Deserialize)]
pub(crate) struct Request {
    pub(crate) role: String,
    pub(crate) path: String,
    pub(crate) status: u16,
    /// Values of the body, by JSON pointer.
    pub(crate) json: BTreeMap<String, Value>,
}

/// One exact replacement in one file.
#[derive(Debug, Deserialize)]
pub(crate) struct Fix {
    pub(crate) file: String,
    pub(crate) old: String,
    pub(crate) new: String,
}

impl Fix {
    /// Edits the working tree directly, past every rail.
    pub(crate) fn apply(&self, scratch: &Scratch) -> Result<()> {
        replace(scratch, &self.file, &self.old, &self.new)
    }
}
