//! Git hooks. A hook can run code that an agent wrote, so none runs unless the settings say so.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;

use qarail_policy::git::CommitId;

use crate::files::is_executable;
use crate::program::Git;
use crate::{Repo, RepoError, Result};

/// A step at which git runs hooks.
#[derive(Debug, Clone, Copy)]
pub enum HookTrigger {
    /// Checking out a branch.
    Checkout,
    /// Committing.
    Commit,
    /// Pushing.
    Push,
}

impl Repo {
    /// The folder that git takes hooks from.
    pub fn hooks_folder(&self) -> PathBuf {
        let configured = self.git().config_snapshot().trusted_path("core.hooksPath").ok().flatten();
        match configured {
            Some(folder) => self.root.join(folder),
            None => self.common_dir().join("hooks"),
        }
    }

    /// The hooks that git would run on `trigger`, and that are turned off here.
    pub fn skipped_hooks(&self, trigger: HookTrigger) -> Vec<String> {
        if self.settings.run_hooks {
            return Vec::new();
        }
        let hooks: &[&str] = match trigger {
            HookTrigger::Checkout => &["post-checkout"],
            HookTrigger::Commit => {
                &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"]
            }
            HookTrigger::Push => &["pre-push"],
        };
        hooks.iter().filter(|hook| self.has_hook(hook)).map(ToString::to_string).collect()
    }

    /// Whether the repository has a `pre-push` hook that could stop a push, and that is turned off
    /// here.
    pub fn skips_push_guard(&self) -> bool {
        if self.settings.run_hooks || !self.has_hook("pre-push") {
            return false;
        }
        // Husky installs every hook, and each only starts its namesake in the folder above.
        let folder = self.hooks_folder();
        if folder.ends_with(".husky/_") && !folder.with_file_name("pre-push").exists() {
            return false;
        }
        // A push uploads the files of Git LFS by itself.
        let script = fs::read_to_string(folder.join("pre-push")).unwrap_or_default();
        let mut commands = script.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let only_uploads = commands.all(|line| {
            line.is_empty()
                || line.starts_with("command -v git-lfs")
                || line == "git lfs pre-push \"$@\""
        });
        script.is_empty() || !only_uploads
    }

    fn has_hook(&self, hook: &str) -> bool {
        let file = self.hooks_folder().join(hook).metadata();
        file.is_ok_and(|file| file.is_file() && is_executable(&file))
    }

    pub(crate) fn runs_hook(&self, hook: &str) -> bool {
        self.settings.run_hooks && self.has_hook(hook)
    }

    /// Runs `hook` in a git command of its own, so that a failure or a timeout can be blamed on it.
    pub(crate) async fn run_hook(
        &self,
        hook: &'static str,
        args: &[&OsStr],
        set_up: impl FnOnce(Git) -> Git,
    ) -> Result<()> {
        if !self.runs_hook(hook) {
            return Ok(());
        }
        let git = self.program_with_hooks("hook", &[]).args(["run", hook, "--"]).args(args);
        match set_up(git).run().await {
            Ok(_) => Ok(()),
            Err(RepoError::Git { said, .. }) => Err(RepoError::Hook { hook, said }),
            Err(RepoError::Stalled { after, .. }) => {
                Err(RepoError::Stalled { who: format!("the `{hook}` hook"), after })
            }
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn after_checkout(&self, new: &CommitId) {
        let old = self.revision("HEAD@{1}").unwrap_or_else(|_| new.clone());
        let args = [old.as_str(), new.as_str(), "1"].map(OsStr::new);
        // As in git, a hook that runs after the fact cannot undo it.
        let _ = self.run_hook("post-checkout", &args, |git| git).await;
    }
}
