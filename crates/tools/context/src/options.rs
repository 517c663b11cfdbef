//! Finding a project's folder, its configuration and its store.

use std::io;
use std::path::{Path, PathBuf};

use qarail_config::{Config, Variables};
use qarail_fault::{Code, Fault};
use qarail_store::{Location, RunName, Store};

use crate::ToolError;

const CONFIG_FILE: &str = "qarail.yaml";
const MAX_CONFIG_BYTES: u64 = 1 << 20;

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

    /// Where state is kept: a folder, or a postgres:// URL [default: .qarail in the main checkout]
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

/// A configuration, and the file that it is read from if that exists.
pub(crate) struct ConfigFile {
    pub(crate) path: PathBuf,
    pub(crate) config: Config,
}

/// These serve the `qarail` command where it needs no [`Context`](crate::Context), and may change in
/// any release.
impl Options {
    /// The store that these options name. It needs no valid configuration.
    pub fn store(&self) -> Result<Store, ToolError> {
        let folder = checkout_with(&self.find_root()?, ".qarail/qarail.db").join(".qarail");
        Ok(match self.state.clone() {
            Some(location) => Store::new(location, folder),
            None => Store::in_folder(folder),
        })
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
        let file = self.read_config(&self.find_root()?, &Variables::default())?;
        Ok(Some(file.config))
    }

    /// Reads the configuration. A project that has no file gets the defaults.
    pub(crate) fn read_config(
        &self,
        root: &Path,
        variables: &Variables,
    ) -> Result<ConfigFile, ToolError> {
        let path = match &self.config {
            Some(path) => path.clone(),
            None => checkout_with(root, CONFIG_FILE).join(CONFIG_FILE),
        };
        // A broken link means that there should be a configuration, so it is an error.
        let is_optional = self.config.is_none() && !path.is_symlink();
        let bytes = match read_small(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && is_optional => {
                refuse_misnamed_config(root)?;
                Vec::new()
            }
            Err(cause) => return Err(unusable("--config", &path, &cause)),
        };
        match Config::parse(&bytes, variables) {
            Ok(config) => Ok(ConfigFile { path: path.canonicalize().unwrap_or(path), config }),
            Err(error) => Err(ToolError::new(
                error.code(),
                format!("{}: {error}", path.display()),
                error.remedy(),
            )),
        }
    }
}

/// The checkout whose `file` counts for `root`. A linked worktree that has none of its own shares the
/// main checkout's, so that it is neither without the tickets nor without the policy.
fn checkout_with(root: &Path, file: &str) -> PathBuf {
    if root.join(file).symlink_metadata().is_err()
        && let Some(main) = qarail_repo::main_checkout(root)
    {
        return main;
    }
    root.to_owned()
}

fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.len() > MAX_CONFIG_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    std::fs::read(path)
}

/// A misnamed file would be ignored, and agents would get the stock policy while its owner believes
/// that they are restricted.
fn refuse_misnamed_config(root: &Path) -> Result<(), ToolError> {
    let near_misses =
        ["qarail.yml", ".qarail.yaml", ".qarail.yml", "Qarail.yaml", "qarail.yaml.txt"];
    match near_misses.iter().find(|name| root.join(name).exists()) {
        None => Ok(()),
        Some(name) => Err(ToolError::new(
            Code::InvalidArgument,
            format!("the root holds `{name}`, but the configuration is read from `{CONFIG_FILE}`"),
            "rename the file, or name it with `--config`",
        )),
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

fn unusable(setting: &str, path: &Path, cause: &io::Error) -> ToolError {
    let message = format!("cannot use `{}`: {cause}", path.display());
    ToolError::new(Code::InvalidArgument, message, format!("check the path, or set `{setting}`"))
}
