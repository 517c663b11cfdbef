use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use qarail_store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Launch;

const GIT_CONFIG: &str = "[user]\nname = Pat\nemail = pat@shop.test\n[init]\ndefaultBranch = main\n\
                          [maintenance]\nauto = false\n";

/// A temporary project with a home folder of its own, removed on drop.
#[derive(Debug)]
pub struct Scratch {
    folder: PathBuf,
    /// The URL of its own database, where its store is on PostgreSQL.
    database: Option<String>,
    _guard: TempDir,
}

impl Scratch {
    /// Names a PostgreSQL server, as a URL without a database. Where it is set, every project's
    /// store is a new database there, so that one suite of tests runs against both stores.
    pub const POSTGRES: &str = "QARAIL_TEST_POSTGRES";

    /// An empty project that is no git repository.
    pub fn empty() -> Result<Self> {
        let guard = tempfile::Builder::new().prefix("qarail-").tempdir()?;
        let scratch = Self { folder: guard.path().canonicalize()?, database: None, _guard: guard };
        fs::create_dir(scratch.root())?;
        fs::create_dir(scratch.home())?;
        fs::write(scratch.home().join(".gitconfig"), GIT_CONFIG)?;
        match env::var(Self::POSTGRES) {
            Ok(server) => scratch.on_postgres(&server),
            Err(_) => Ok(scratch),
        }
    }

    /// Keeps the store in a new database on `server`.
    pub fn on_postgres(mut self, server: &str) -> Result<Self> {
        let name = self.folder.file_name().context("a folder has a name")?.display().to_string();
        let mut create = Command::new("createdb");
        let status =
            create.args(["--maintenance-db", &format!("{server}/postgres"), &name]).status();
        ensure!(status.context("running createdb")?.success(), "could not create a database");
        self.database = Some(format!("{server}/{name}"));
        Ok(self)
    }

    /// Keeps the store in `.qarail`, for a test that looks at its files.
    #[must_use]
    pub fn on_sqlite(mut self) -> Self {
        self.database = None;
        self
    }

    /// Where the store is, as `--state` takes it.
    pub fn state(&self) -> String {
        self.database.clone().unwrap_or_else(|| self.root().join(".qarail").display().to_string())
    }

    /// A project that holds only this `qarail.yaml`.
    pub fn with_config(config: &str) -> Result<Self> {
        let scratch = Self::empty()?;
        scratch.write("qarail.yaml", config)?;
        Ok(scratch)
    }

    /// Makes the project a repository, commits what it holds to `main`, and pushes that to a new
    /// bare remote, `origin`.
    pub fn publish(&self) -> Result<()> {
        let remote = self.remote().display().to_string();
        self.git(&["init", "--quiet", "--bare", &remote])?;
        self.git(&["init", "--quiet"])?;
        self.git(&["remote", "add", "origin", &remote])?;
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"])?;
        self.git(&["push", "--quiet", "--set-upstream", "origin", "main"])?;
        self.git(&["remote", "set-head", "origin", "main"]).map(drop)
    }

    /// The project's folder.
    pub fn root(&self) -> PathBuf {
        self.folder.join("project")
    }

    /// The bare remote that [`publish`](Self::publish) makes.
    pub fn remote(&self) -> PathBuf {
        self.folder.join("remote.git")
    }

    /// The `HOME` of every command. It is outside the project.
    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// Writes a file, given relative to the root, and makes its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, content)?)
    }

    /// Reads a file, given relative to the root.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<String> {
        let path = self.root().join(path);
        fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))
    }

    /// `program` in the root, with no variables but those that find programs and Docker.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear();
        command.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(self.database.as_ref().map(|url| ("QARAIL_STATE", url)));
        command.envs(env::home_dir().map(|home| ("DOCKER_CONFIG", home.join(".docker"))));
        for name in ["PATH", "DOCKER_CONFIG", "DOCKER_CONTEXT", "DOCKER_HOST"] {
            command.envs(env::var_os(name).map(|value| (name, value)));
        }
        command
    }

    /// Runs git in the root, and returns what it printed without the final newline.
    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command("git").args(arguments).output().context("running git")?;
        ensure!(
            output.status.success(),
            "git {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    /// Prepares to start the server binary `program` in this project.
    pub fn server(&self, program: impl AsRef<OsStr>) -> Launch {
        Launch(self.command(program))
    }

    /// The project's store.
    pub fn store(&self) -> Store {
        Store::new(self.state().into(), self.root().join(".qarail"))
    }

    /// A new bearer token for the agent `name`.
    pub async fn token(&self, name: &str) -> Result<String> {
        Ok(qarail_store::token::issue(&self.store(), &name.parse()?).await?)
    }

    /// The ledger entries of this `kind`, from every run, as `qarail ledger --json` prints them.
    pub async fn ledger(&self, kind: &str) -> Result<Vec<Value>> {
        let store = self.store();
        let mut reader = store.read().await?;
        let mut entries = Vec::new();
        for run in reader.runs().await? {
            entries.extend(reader.ledger(&run.name, 0, u32::MAX).await?);
        }
        Ok(entries.iter().filter(|entry| entry.kind == kind).map(|entry| json!(entry)).collect())
    }
}
