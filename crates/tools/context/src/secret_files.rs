//! Learning the project's secrets from its `.env` and compose files, so that each process can mask a
//! password that only another has used.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use qarail_compose::written::{self, ComposeFile};
use qarail_config::Environment;
use qarail_policy::git::is_env_file;

use crate::Redactor;

const MAX_FOLDERS: usize = 100;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The files and folders that were last looked at, each as it was then.
#[derive(Debug, Default)]
pub(crate) struct SecretFiles(Mutex<Vec<(PathBuf, Stamp)>>);

type Stamp = Option<(SystemTime, u64)>;

impl SecretFiles {
    /// Teaches `redactor` the secrets in `root` and the folders in it, unless no file there has changed.
    pub(crate) fn teach(&self, redactor: &Redactor, root: &Path, environment: &Environment) {
        let named: Vec<_> =
            environment.compose_files().iter().map(|file| root.join(file)).collect();
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = !seen.is_empty()
            && named.iter().all(|file| seen.iter().any(|(path, _)| path == file))
            && seen.iter().all(|(path, then)| stamp(path) == *then);
        if is_current {
            return;
        }

        let mut search = Search { redactor, seen: Vec::new() };
        for folder in search.folder(root).into_iter().take(MAX_FOLDERS) {
            search.folder(&folder);
        }
        for file in &named {
            search.compose_file(file);
            search.env_file(&file.with_file_name(".env"));
        }
        *seen = search.seen;
    }
}

struct Search<'a> {
    redactor: &'a Redactor,
    seen: Vec<(PathBuf, Stamp)>,
}

impl Search<'_> {
    /// Searches the files in `folder`, and returns the folders in it.
    fn folder(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.seen.push((folder.to_owned(), stamp(folder)));
        let mut folders = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !name.starts_with('.') && name != "node_modules" {
                    folders.push(entry.path());
                }
            } else if is_env_file(&name) {
                self.env_file(&entry.path());
            } else if written::is_compose_file(&name) {
                self.compose_file(&entry.path());
            } else if name.ends_with(".key") {
                self.secret_file(&entry.path());
            }
        }
        folders.sort();
        folders
    }

    fn env_file(&mut self, file: &Path) {
        for secret in written::secrets_of_env_file(&self.read(file)) {
            self.redactor.learn(&secret);
        }
    }

    fn compose_file(&mut self, file: &Path) {
        let ComposeFile { secrets, env_files, secret_files } = ComposeFile::parse(&self.read(file));
        for secret in secrets {
            self.redactor.learn(&secret);
        }
        for name in env_files {
            self.env_file(&file.with_file_name(name));
        }
        for name in secret_files {
            self.secret_file(&file.with_file_name(name));
        }
    }

    fn secret_file(&mut self, file: &Path) {
        for secret in written::secrets_of_secret_file(&self.read(file)) {
            self.redactor.learn(&secret);
        }
    }

    /// A file that cannot be read holds nothing that the application could read and show.
    fn read(&mut self, file: &Path) -> String {
        self.seen.push((file.to_owned(), stamp(file)));
        if !file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES) {
            return String::new();
        }
        encoding_rs::UTF_8.decode(&fs::read(file).unwrap_or_default()).0.into_owned()
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
