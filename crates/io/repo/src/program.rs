//! The one place where the git program is set up.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use qarail_exec::{Command, CommandError, Output};

use crate::{Repo, RepoError, Result};

/// Variables that would point git at another repository, index or set of refs than gix reads.
const REDIRECTS: [&str; 10] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_CONFIG",
];

/// Variables that every run is given.
const ENVIRONMENT: [(&str, &str); 6] = [
    // Nobody is there to answer a prompt or close an editor.
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_EDITOR", ":"),
    // A replacement or a graft would show the rules one history while a push sends another.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", ""),
    // Failures are recognised by git's messages, so those must not be translated.
    ("LANGUAGE", "C"),
];

pub(crate) const NO_HOOKS: &str = "core.hooksPath=/dev/null";

/// The most that git may print where all of it is needed, as in a list of every file.
const MAX_LISTING: usize = 1 << 30;

/// One run of `git`.
#[must_use]
pub(crate) struct Git {
    name: &'static str,
    command: Command,
}

impl Repo {
    /// `git NAME`, with no hook.
    pub(crate) fn program(&self, name: &'static str) -> Git {
        self.program_with(name, &[])
    }

    /// `git NAME` with `config` laid over the repository's, and with no hook.
    pub(crate) fn program_with(&self, name: &'static str, config: &[&str]) -> Git {
        let mut config = config.to_vec();
        config.push(NO_HOOKS);
        self.program_with_hooks(name, &config)
    }

    /// Like [`program_with`](Self::program_with), but git runs the repository's hooks.
    pub(crate) fn program_with_hooks(&self, name: &'static str, config: &[&str]) -> Git {
        Git::new(name, &self.root, self.settings.deadline, config)
    }
}

impl Git {
    /// `git NAME` in `folder`, with `config` laid over the repository's.
    pub(crate) fn new(
        name: &'static str,
        folder: &Path,
        deadline: Duration,
        config: &[&str],
    ) -> Self {
        let mut command = Command::new("git").current_dir(folder).deadline(deadline);
        for variable in REDIRECTS {
            command = command.env_remove(variable);
        }
        for setting in config {
            command = command.args(["-c", setting]);
        }
        // `core.fsmonitor` can name a program to run, as a hook does. A monitor would also end with
        // this run, before it could save any time.
        let command = command.envs(ENVIRONMENT).args(["-c", "core.fsmonitor=false", name]);
        Self { name, command }
    }

    pub(crate) fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self { command: self.command.args(args), ..self }
    }

    pub(crate) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub(crate) fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { command: self.command.env(name, value), ..self }
    }

    pub(crate) fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { command: self.command.input(bytes), ..self }
    }

    pub(crate) fn max_output(self, bytes: usize) -> Self {
        Self { command: self.command.max_output(bytes), ..self }
    }

    /// Runs it to its end, however it exits.
    pub(crate) async fn output(self) -> Result<Output> {
        self.command.output().await.map_err(|error| match error {
            CommandError::Timeout { after, .. } => {
                RepoError::Stalled { who: format!("`git {}`", self.name), after }
            }
            error => error.into(),
        })
    }

    /// Runs it, and returns what it printed if it succeeded.
    pub(crate) async fn run(self) -> Result<String> {
        let command = self.name;
        let output = self.output().await?;
        if !output.status.success() {
            return Err(RepoError::Git { command, said: said(&output) });
        }
        Ok(output.stdout.text().trim_end().to_owned())
    }

    /// Runs it, and returns every byte that it printed if it succeeded.
    pub(crate) async fn bytes(self) -> Result<Vec<u8>> {
        let command = self.name;
        let output = self.max_output(MAX_LISTING).output().await?;
        if !output.status.success() {
            return Err(RepoError::Git { command, said: said(&output) });
        }
        if output.stdout.truncated {
            return Err(RepoError::Git { command, said: "it printed more than 1 GiB".to_owned() });
        }
        Ok(output.stdout.bytes)
    }
}

/// Fails unless the git program can be started.
pub async fn require_git() -> Result<()> {
    Command::new("git").arg("--version").output().await?;
    Ok(())
}

/// Git's complaint on one line, without its advice, which is for someone who has a shell.
pub(crate) fn said(output: &Output) -> String {
    let tail = output.output_tail();
    let mut lines = Vec::new();
    for line in tail.lines() {
        let line = line.trim();
        if !line.is_empty() && !line.starts_with("hint:") {
            lines.push(line);
        }
    }
    lines.join(" | ")
}
