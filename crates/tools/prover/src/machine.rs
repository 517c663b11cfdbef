//! Answers the runners' questions about the machine from the real file system and variables.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use qarail_repo::scratch::Source;
use qarail_runners::Machine;

use crate::{Requester, Result};

#[derive(Debug)]
pub(crate) struct ThisMachine {
    /// The checkout in use comes first.
    checkouts: Vec<PathBuf>,
    pub(crate) git_folder: PathBuf,
    /// The folder of qarail's state, where that is known.
    pub(crate) state_folder: Option<PathBuf>,
    pub(crate) variables: BTreeMap<String, String>,
}

impl ThisMachine {
    pub(crate) async fn new(source: &Source, requester: &Requester) -> Result<Self> {
        let state_folder = match &requester.context {
            Some(context) => Some(context.state_dir().to_owned()),
            None => requester.variables.get("QARAIL_STATE").map(PathBuf::from),
        };
        Ok(Self {
            checkouts: source.checkouts().await?,
            git_folder: source.common_dir().to_owned(),
            state_folder,
            variables: requester.variables.clone(),
        })
    }

    pub(crate) fn checkout(&self) -> &Path {
        &self.checkouts[0]
    }

    /// `path` relative to the checkout that holds it, if one does.
    pub(crate) fn in_repository(&self, path: &Path) -> Option<String> {
        let candidates = self.checkouts.iter().filter_map(|root| path.strip_prefix(root).ok());
        // One worktree may lie inside another, and then the inner one counts.
        let shortest = candidates.min_by_key(|relative| relative.components().count())?;
        Some(shortest.display().to_string())
    }

    /// Where the results of earlier runs are kept.
    pub(crate) fn cache_folder(&self) -> PathBuf {
        self.folder("XDG_CACHE_HOME", ".cache").join("qarail/results")
    }
}

impl Machine for ThisMachine {
    fn checkouts(&self) -> &[PathBuf] {
        &self.checkouts
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }
}
