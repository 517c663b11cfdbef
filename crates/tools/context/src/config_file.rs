//! Finding the configuration's file, and reading it as it is now.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use qarail_config::{Config, Variables};
use qarail_fault::{Code, Fault};

use crate::ToolError;
use crate::options::unusable;

const NAME: &str = "qarail.yaml";
const MAX_BYTES: u64 = 1 << 20;

/// The configuration's file, which need not exist.
#[derive(Debug)]
pub(crate) struct ConfigFile {
    path: PathBuf,
    /// Where `path` led when it was first read.
    pub(crate) real_path: PathBuf,
    variables: Variables,
    latest: Mutex<Reading>,
}

#[derive(Debug)]
struct Reading {
    bytes: Vec<u8>,
    config: Arc<Config>,
}

impl ConfigFile {
    /// Reads the file that is `named`, or else that of `root`. A project with none gets the defaults.
    pub(crate) fn open(
        named: Option<&Path>,
        root: &Path,
        variables: Variables,
    ) -> Result<Self, ToolError> {
        let path = match named {
            Some(path) => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            None => default_path(root),
        };
        // A broken link means that there should be a configuration, so it is an error.
        let is_optional = named.is_none() && !path.is_symlink();
        let bytes = match read_small(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && is_optional => {
                refuse_misnamed(root)?;
                Vec::new()
            }
            Err(cause) => return Err(unusable("--config", named.unwrap_or(&path), &cause)),
        };
        let config = parse(named.unwrap_or(&path), &bytes, &variables)?;
        Ok(Self {
            real_path: path.canonicalize().unwrap_or_else(|_| path.clone()),
            path,
            variables,
            latest: Mutex::new(Reading { bytes, config }),
        })
    }

    /// What the file says now. While it is missing or empty, as when an editor saves it, what it last
    /// said holds: the defaults might allow more.
    pub(crate) fn current(&self) -> Result<Arc<Config>, ToolError> {
        let bytes = match read_small(&self.path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(cause) => return Err(unusable("--config", &self.path, &cause)),
        };
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if !bytes.is_empty() && bytes != latest.bytes {
            let config = parse(&self.path, &bytes, &self.variables)?;
            if config.target.root != latest.config.target.root {
                let message = "`target.root` has changed since this server started";
                return Err(ToolError::new(
                    Code::Conflict,
                    message,
                    "ask the operator to restart it",
                ));
            }
            *latest = Reading { bytes, config };
        }
        Ok(Arc::clone(&latest.config))
    }
}

fn parse(path: &Path, bytes: &[u8], variables: &Variables) -> Result<Arc<Config>, ToolError> {
    match Config::parse(bytes, variables) {
        Ok(config) => Ok(Arc::new(config)),
        Err(error) => Err(ToolError::new(
            error.code(),
            format!("{}: {error}", path.display()),
            error.remedy(),
        )),
    }
}

/// A linked worktree that has no file of its own shares the main checkout's, so that it is not without
/// the policy. So does one that qarail made, whose own is only as new as its branch.
fn default_path(root: &Path) -> PathBuf {
    let has_file = |folder: &Path| folder.join(NAME).symlink_metadata().is_ok();
    match qarail_repo::main_checkout(root) {
        Some(main) if !has_file(root) || (qarail_repo::is_qarails(root) && has_file(&main)) => {
            main.join(NAME)
        }
        _ => root.join(NAME),
    }
}

fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.len() > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    std::fs::read(path)
}

/// A misnamed file would be ignored, and agents would get the stock policy while its owner believes
/// that they are restricted.
fn refuse_misnamed(root: &Path) -> Result<(), ToolError> {
    let near_misses =
        ["qarail.yml", ".qarail.yaml", ".qarail.yml", "Qarail.yaml", "qarail.yaml.txt"];
    match near_misses.iter().find(|name| root.join(name).exists()) {
        None => Ok(()),
        Some(name) => Err(ToolError::new(
            Code::InvalidArgument,
            format!("the root holds `{name}`, but the configuration is read from `{NAME}`"),
            "rename the file, or name it with `--config`",
        )),
    }
}
