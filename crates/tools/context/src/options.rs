//! Finding a project's folder, its configuration and its store.

use std::io;
use std::path::{Path, PathBuf};

use qarail_config::{Config, Variables};
use qarail_fault::Code;
use qarail_repo::Enclosing;
use qarail_store::{Location, RunName, Store};

use crate::ToolError;
use crate::config_file::ConfigFile;

/// The state folder of a project that is in no repository. Release 1 used it for every project.
const STATE_OUTSIDE_GIT: &str = ".qarail";

/// Which project, agent and run to work in. Everything has a default.
#[derive(Debug, Clone, Default, bon::Builder)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct Options {
    /// The project's folder [default: the repository around the working directory]
    #[cfg_attr(
        feature = "clap",
        arg(long, global = true, env = "QARAIL_ROOT", value_name = "DIR")
    )]
    pub root: Option<PathBuf>,

    /// The configuration [default: qarail.yaml in the root]
    #[cfg_attr(
        feature = "clap",
        arg(long, global = true, env = "QARAIL_CONFIG", value_name = "FILE")
    )]
    pub config: Option<PathBuf>,

    /// Where state is kept: a folder, or a postgres:// URL [default: .git/qarail]
    #[cfg_attr(
        feature = "clap",
        arg(long, global = true, env = "QARAIL_STATE", value_name = "DIR|URL")
    )]
    #[cfg_attr(feature = "clap", arg(hide_env_values = true))]
    pub state: Option<Location>,

    /// The agent whose policy applies. Only servers have this flag.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub agent: Option<String>,

    /// The run, made on first use [default: the store's current run]
    #[cfg_attr(feature = "clap", arg(long, global = true, env = "QARAIL_RUN", value_name = "ID"))]
    pub run: Option<RunName>,

    /// Stands in for this process's environment variables.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub variables: Option<Variables>,
}

/// These serve the `qarail` command where it needs no [`Context`](crate::Context), and may change in
/// any release.
impl Options {
    /// The store that these options name. It needs no valid configuration.
    pub fn store(&self) -> Result<Store, ToolError> {
        let root = self.find_root()?;
        let mut folder = root.join(STATE_OUTSIDE_GIT);
        let mut earlier = Vec::new();
        if let Some(Enclosing { common_dir, prefix, worktrees }) = Enclosing::find(&root) {
            for top in worktrees {
                earlier.push(top.join(&prefix).join(STATE_OUTSIDE_GIT));
            }
            folder = if prefix.as_os_str().is_empty() {
                common_dir.join("qarail")
            } else {
                common_dir.join("qarail-folders").join(prefix).join(STATE_OUTSIDE_GIT)
            };
        }
        match self.state.clone() {
            None => Ok(Store::in_folder(folder).formerly_in(earlier)),
            Some(Location::Folder(named)) => {
                // It would be made anew, and give out the keys of the tickets that have moved.
                if earlier.contains(&named) && !named.exists() && folder.exists() {
                    let message = format!("the state has moved to `{}`", folder.display());
                    return Err(ToolError::new(Code::Conflict, message, "leave `--state` out"));
                }
                Ok(Store::in_folder(named))
            }
            Some(url) => Ok(Store::new(url, folder).formerly_in(earlier)),
        }
    }

    /// The project's folder, as a real, absolute path.
    pub fn find_root(&self) -> Result<PathBuf, ToolError> {
        if let Some(root) = &self.root {
            return real_folder("--root", root);
        }
        let here = real_folder("--root", Path::new("."))?;
        // In a linked worktree or a submodule, `.git` is a file.
        let repository = here.ancestors().find(|folder| folder.join(".git").exists());
        Ok(repository.unwrap_or(&here).to_owned())
    }

    /// Reads the file that [`config`](Self::config) names, if it is set.
    pub fn named_config(&self) -> Result<Option<Config>, ToolError> {
        if self.config.is_none() {
            return Ok(None);
        }
        let file =
            ConfigFile::open(self.config.as_deref(), &self.find_root()?, Variables::default())?;
        Ok(Some(Config::clone(&*file.current()?)))
    }
}

/// The real path of a folder that `setting` names.
pub(crate) fn real_folder(setting: &str, path: &Path) -> Result<PathBuf, ToolError> {
    let real = path.canonicalize().map_err(|cause| unusable(setting, path, &cause))?;
    if !real.is_dir() {
        return Err(unusable(setting, path, &io::ErrorKind::NotADirectory.into()));
    }
    Ok(real)
}

pub(crate) fn unusable(setting: &str, path: &Path, cause: &io::Error) -> ToolError {
    let message = format!("cannot use `{}`: {cause}", path.display());
    ToolError::new(Code::InvalidArgument, message, format!("check the path, or set `{setting}`"))
}
