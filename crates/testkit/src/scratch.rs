//! A temporary project, cut off from the developer's own settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use qarail_store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Launch, command};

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
        let mut createdb = Command::new("createdb");
        command::output(createdb.args(["--maintenance-db", &format!("{server}/postgres"), &name]))?;
        self.database = Some(format!("{server}/{name}"));
        Ok(self)
    }

    /// Keeps the store in its folder, for a test that looks at its files.
    #[must_use]
    pub fn on_sqlite(mut self) -> Self {
        self.database = None;
        self
    }

    /// Where the store is, as `--state` takes it.
    pub fn state(&self) -> String {
        self.database.clone().unwrap_or_else(|| self.state_folder().display().to_string())
    }

    /// The default state folder.
    pub fn state_folder(&self) -> PathBuf {
        let git = self.root().join(".git");
        if git.is_dir() { git.join("qarail") } else { self.root().join(".qarail") }
    }

    /// A project that holds only this `qarail.yaml`.
    pub fn with_config(config: &str) -> Result<Self> {
        let scratch = Self::empty()?;
        scratch.write("qarail.yaml", config)?;
        Ok(scratch)
    }

    /// A project with the files of `source`, which is no repository yet.
    pub fn copy_of(source: &Path) -> Result<Self> {
        let scratch = Self::empty()?;
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(source.join(&folder))? {
                let entry = entry?;
                let path = folder.join(entry.file_name());
                // Running a project in place leaves folders such as `.venv` and `__pycache__`.
                let is_cache = entry.file_name().to_string_lossy().starts_with(['.', '_']);
                if !entry.file_type()?.is_dir() {
                    scratch.write(path, fs::read(entry.path())?)?;
                } else if !is_cache {
                    folders.push(path);
                }
            }
        }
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
        self.git(&["remote", "set-head", "origin", "main"])?;
        Ok(())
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

    /// Replaces `old` in a file, which has to hold it exactly once.
    pub fn replace(&self, path: &str, old: &str, new: &str) -> Result<()> {
        let text = self.read(path)?;
        ensure!(text.matches(old).count() == 1, "{path} does not hold {old:?} exactly once");
        self.write(path, text.replace(old, new))
    }

    /// `program` in the root, with no variables but those that find programs and Docker.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear();
        command.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        if let Some(url) = &self.database {
            command.env("QARAIL_STATE", url);
        }
        // These programs find their own files in the real home folder.
        if let Some(home) = env::home_dir() {
            command.env("DOCKER_CONFIG", home.join(".docker"));
            command.env("PYENV_ROOT", home.join(".pyenv"));
            command.env("RUSTUP_HOME", home.join(".rustup"));
        }
        for name in
            ["PATH", "DOCKER_CONFIG", "DOCKER_CONTEXT", "DOCKER_HOST", "PYENV_ROOT", "RUSTUP_HOME"]
        {
            if let Some(value) = env::var_os(name) {
                command.env(name, value);
            }
        }
        command
    }

    /// Runs git in the root, and returns what it printed without the final newline.
    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        command::trimmed_output(self.command("git").args(arguments))
    }

    /// Prepares to start the server binary `program` in this project.
    pub fn server(&self, program: impl AsRef<OsStr>) -> Launch {
        Launch(self.command(program))
    }

    /// The project's store.
    pub fn store(&self) -> Store {
        Store::new(self.state().into(), self.state_folder())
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
