//! A PostgreSQL server of the test's own.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{command, free_port};

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// A real PostgreSQL server on a free loopback port. On drop it stops, and its data is removed.
#[derive(Debug)]
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
    as_nobody: bool,
    setup: Setup,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Setup {
    Realistic,
    Quick,
}

impl Postgres {
    /// The password of its one user, `qarail`.
    pub const PASSWORD: &str = "pg-s3cret-word";

    /// Makes a new cluster as a team would run it, with TLS, SCRAM and synced writes.
    pub fn start() -> Result<Self> {
        Self::start_with(Setup::Realistic)
    }

    /// Makes one without those three. A debug build is slow at TLS and SCRAM, and some tests
    /// connect hundreds of times. What it has acknowledged still outlives a [`crash`](Self::crash).
    pub fn start_quick() -> Result<Self> {
        Self::start_with(Setup::Quick)
    }

    fn start_with(setup: Setup) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("qarail-postgres-").tempdir()?;
        let as_nobody = folder.path().metadata()?.uid() == 0;
        fs::write(folder.path().join("password"), Self::PASSWORD)?;
        if as_nobody {
            chown(folder.path(), Some(NOBODY), Some(NOBODY))?;
        }
        let postgres =
            Self { programs: find_programs()?, folder, port: free_port()?, as_nobody, setup };

        let login = match setup {
            Setup::Realistic => "scram-sha-256",
            Setup::Quick => "md5",
        };
        let initdb = format!("-D data -U qarail --pwfile password -A {login} -E UTF8 --no-sync");
        postgres.run(postgres.programs.join("initdb"), initdb.split(' '))?;
        if setup == Setup::Realistic {
            let certify = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost \
                           -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE \
                           -keyout data/server.key -out data/server.crt";
            postgres.run("openssl", certify.split(' '))?;
        }
        postgres.resume()?;
        Ok(postgres)
    }

    /// Its address and login, without a database.
    pub fn url(&self) -> String {
        format!("postgres://qarail:{}@127.0.0.1:{}", Self::PASSWORD, self.port)
    }

    /// The path of its certificate, which is self-signed and for the name `localhost`.
    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("data/server.crt")
    }

    /// Stops it at once, with no shutdown checkpoint.
    pub fn crash(&self) -> Result<()> {
        self.pg_ctl(&["stop", "-m", "immediate"])
    }

    /// Starts it again on the same port and data.
    pub fn resume(&self) -> Result<()> {
        let settings = match self.setup {
            Setup::Realistic => "-c ssl=on",
            Setup::Quick => "-c fsync=off",
        };
        let options = format!("-h 127.0.0.1 -p {} -k '' -N 400 {settings}", self.port);
        self.pg_ctl(&["start", "-l", "log", "-o", &options])
    }

    fn pg_ctl(&self, arguments: &[&str]) -> Result<()> {
        let arguments = ["-D", "data", "-w"].iter().chain(arguments).copied();
        self.run(self.programs.join("pg_ctl"), arguments)
    }

    fn run<'a>(
        &self,
        program: impl AsRef<Path>,
        arguments: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(&self.folder).env("LC_ALL", "C");
        if self.as_nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        command::output(&mut command)?;
        Ok(())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.crash();
    }
}

/// The folder of `initdb` and `pg_ctl`.
fn find_programs() -> Result<PathBuf> {
    let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    // Debian keeps them off the PATH, in a folder for each version.
    if let Ok(versions) = fs::read_dir("/usr/lib/postgresql") {
        for version in versions {
            folders.push(version?.path().join("bin"));
        }
    }
    let found = folders.into_iter().find(|folder| folder.join("initdb").exists());
    found.context("this needs PostgreSQL's server programs")
}
