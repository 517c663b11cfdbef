//! A real PostgreSQL server of our own, on a free loopback port, with TLS.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::workspace::run;

pub(crate) const PASSWORD: &str = "pg-s3cret-word";

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// It stops, and its data goes, on drop.
pub(crate) struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
    as_nobody: bool,
}

impl Postgres {
    pub(crate) fn start() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("qarail-postgres-").tempdir()?;
        let as_nobody = folder.path().metadata()?.uid() == 0;
        fs::write(folder.path().join("password"), PASSWORD)?;
        if as_nobody {
            chown(folder.path(), Some(NOBODY), Some(NOBODY))?;
        }
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let postgres = Self { programs: find_programs()?, folder, port, as_nobody };

        let initdb = "-D data -U qarail --pwfile password -A scram-sha-256 -E UTF8 --no-sync";
        run(postgres.command(postgres.programs.join("initdb")).args(initdb.split(' ')))?;
        let certify = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost \
                       -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE \
                       -keyout data/server.key -out data/server.crt";
        run(postgres.command("openssl").args(certify.split(' ')).stderr(Stdio::null()))?;
        postgres.resume()?;
        Ok(postgres)
    }

    /// Its address and login, without a database.
    pub(crate) fn url(&self) -> String {
        format!("postgres://qarail:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// Signed by itself, for the name `localhost`.
    pub(crate) fn certificate(&self) -> PathBuf {
        self.folder.path().join("data/server.crt")
    }

    /// Stops it as a power cut would, with no shutdown checkpoint.
    pub(crate) fn crash(&self) -> Result<()> {
        self.control(&["stop", "-m", "immediate"])
    }

    pub(crate) fn resume(&self) -> Result<()> {
        let options = format!("-h 127.0.0.1 -p {} -k '' -l -N 400", self.port);
        self.control(&["start", "-l", "log", "-o", &options])
    }

    fn control(&self, arguments: &[&str]) -> Result<()> {
        run(self.command(self.programs.join("pg_ctl")).args(["-D", "data", "-w"]).args(arguments))
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder).env("LC_ALL", "C").stdout(Stdio::null());
        if self.as_nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.crash();
    }
}

/// Debian keeps the server's programs off the PATH.
fn find_programs() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders =
        std::env::split_paths(&path).chain(debian.map(|version| version.path().join("bin")));
    folders
        .find(|folder| folder.join("initdb").exists())
        .context("this needs PostgreSQL's server programs")
}
