//! Chooses how to confine, and runs a job that way.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};

use crate::process::{self, Limits, RunError};
use crate::relay::Relay;
use crate::{Access, Port, Scratch, bubblewrap, leftovers, seatbelt};

/// What keeps a process in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confinement {
    /// Namespaces: it has a file system, a network and a list of processes of its own. This is the
    /// path of `bwrap`.
    Bubblewrap(PathBuf),
    /// Linux's own rules, which know paths and ports but no hosts.
    Landlock,
    /// The sandbox of macOS.
    Seatbelt,
    /// The machine offers none.
    None,
}

/// A part of the file system that one job is given.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Mount {
    /// The folder `real` appears at `at`. The two differ only if the sandbox
    /// [can mount](Sandbox::can_mount).
    Folder {
        /// Where it is.
        real: PathBuf,
        /// Where the job sees it.
        at: PathBuf,
    },
    /// The same for a file or a folder that the job may only read.
    ReadOnly {
        /// Where it is.
        real: PathBuf,
        /// Where the job sees it.
        at: PathBuf,
    },
    /// The folder `original` appears at `at`, and what is written there goes to `changes`.
    Overlay {
        /// It is never changed.
        original: PathBuf,
        /// A folder of its own.
        changes: PathBuf,
        /// Where the job sees it.
        at: PathBuf,
    },
}

/// A program to run, without a shell.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Job {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Where it starts, as it sees that.
    pub folder: PathBuf,
    /// All of its variables.
    pub variables: BTreeMap<String, String>,
    /// Its own folders.
    pub mounts: Vec<Mount>,
    /// The one port that it shares with this machine.
    pub port: Option<Port>,
    /// When it is stopped.
    pub limits: Limits,
    /// The file that both its output streams are appended to.
    pub log: PathBuf,
}

/// Runs jobs with the same access.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sandbox {
    confinement: Confinement,
    pub(crate) access: Access,
    scratch: PathBuf,
}

impl Sandbox {
    /// The strongest confinement that works on this machine, for jobs that work in `scratch`.
    pub async fn best_available(access: Access, scratch: &Scratch) -> Self {
        let mut candidates = Vec::new();
        if let Some(program) = bubblewrap::find() {
            candidates.push(Confinement::Bubblewrap(program));
        }
        if cfg!(target_os = "macos") {
            candidates.push(Confinement::Seatbelt);
        } else {
            candidates.push(Confinement::Landlock);
        }

        let unconfined =
            Self { confinement: Confinement::None, access, scratch: scratch.folder().to_owned() };
        for confinement in candidates {
            let sandbox = Self { confinement, ..unconfined.clone() };
            if sandbox.works(&[]).await {
                return sandbox;
            }
        }
        unconfined
    }

    /// The same confinement with other access.
    #[must_use]
    pub fn with_access(&self, access: Access) -> Self {
        Self { access, ..self.clone() }
    }

    /// The same sandbox for jobs that work in `folder`. The end of a job elsewhere then never ends
    /// their processes, nor the reverse.
    #[must_use]
    pub fn apart_in(&self, folder: &Path) -> Self {
        Self { scratch: folder.to_owned(), ..self.clone() }
    }

    /// How it confines.
    pub fn confinement(&self) -> &Confinement {
        &self.confinement
    }

    /// What its jobs may reach.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Whether the confinement is Landlock on a kernel that cannot limit every kind of socket.
    pub fn leaves_sockets_open(&self) -> bool {
        #[cfg(target_os = "linux")]
        return self.confinement == Confinement::Landlock && !crate::landlock::limits_all_sockets();
        #[cfg(not(target_os = "linux"))]
        false
    }

    /// Whether a job can see a folder at another path than its own.
    pub fn can_mount(&self) -> bool {
        matches!(self.confinement, Confinement::Bubblewrap(_))
    }

    /// Whether it can make a [`Mount::Overlay`] of each of `originals`. That takes a recent
    /// bubblewrap and kernel, and file systems that suit.
    pub async fn can_overlay(&self, originals: &[&Path]) -> bool {
        let mut mounts = Vec::new();
        for (index, original) in originals.iter().enumerate() {
            mounts.push(Mount::Overlay {
                original: original.to_path_buf(),
                changes: self.scratch.join(format!("probe/{index}")),
                at: format!("/probe/{index}").into(),
            });
        }
        self.can_mount() && (mounts.is_empty() || self.works(&mounts).await)
    }

    /// Whether its jobs could write anything in `folder`.
    pub fn can_write_in(&self, folder: &Path) -> bool {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let overlaps =
            |writable: &PathBuf| real.starts_with(writable) || writable.starts_with(&real);
        self.confinement == Confinement::None || self.access.writable.iter().any(overlaps)
    }

    /// Runs `job` to its end, and returns its exit status, or `None` if a signal ended it.
    pub async fn run(&self, job: &Job) -> Result<Option<i32>, RunError> {
        let has_own_network = self.can_mount() && !self.access.has_network;
        let port = match job.port {
            Some(port) if has_own_network => port,
            _ => return self.run_confined(job).await,
        };
        let relay = Relay::open(port).await?;
        let job = relay.wrap(job)?;
        tokio::select! {
            outcome = self.run_confined(&job) => outcome,
            Err(error) = relay.carry() => Err(error.into()),
        }
    }

    async fn run_confined(&self, job: &Job) -> Result<Option<i32>, RunError> {
        let mut variables_file = None;
        let command = match &self.confinement {
            Confinement::Bubblewrap(program) => {
                let (command, file) = bubblewrap::command(program, &self.access, job)?;
                variables_file = Some(file);
                command
            }
            Confinement::Seatbelt => seatbelt::command(&self.access, job),
            Confinement::Landlock | Confinement::None => process::command(&job.command, job)?,
        };
        // Only bubblewrap ends all that a job has started. Otherwise that has to be searched for.
        let marker = match self.confinement {
            Confinement::Bubblewrap(_) => None,
            _ => Some(leftovers::Marker::of(&self.scratch)),
        };
        let start = |command| {
            let child = self.spawn(command, job);
            // Any process that started while this was open would inherit it.
            drop(variables_file);
            child
        };
        process::run(command, start, marker, job).await
    }

    fn spawn(&self, mut command: Command, job: &Job) -> io::Result<Child> {
        match self.confinement {
            #[cfg(target_os = "linux")]
            Confinement::Landlock => crate::landlock::spawn(command, &self.access, job),
            #[cfg(not(target_os = "linux"))]
            Confinement::Landlock => {
                let _ = job;
                Err(io::ErrorKind::Unsupported.into())
            }
            _ => command.spawn(),
        }
    }

    /// A program that is installed may still be forbidden to do its work, so it has to be tried.
    async fn works(&self, mounts: &[Mount]) -> bool {
        let path = std::env::var("PATH").unwrap_or_default();
        let job = Job {
            command: vec!["true".to_owned()],
            folder: "/".into(),
            variables: BTreeMap::from([("PATH".to_owned(), format!("/usr/bin:/bin:{path}"))]),
            mounts: mounts.to_vec(),
            port: None,
            limits: Limits { time: Duration::from_secs(20), ..Limits::default() },
            log: self.scratch.join("probe.log"),
        };
        matches!(self.run(&job).await, Ok(Some(0)))
    }
}
