//! Reading the files of a `.qaas` folder.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use qarail_context::{Code, Redactor, ToolError};

use super::summary::Summary;

const MAX_BYTES: u64 = 32 << 20;

/// Why a file could not be used. It is only ever shown.
pub(super) type Cause = Box<dyn Error>;

pub(super) struct Folder(PathBuf);

impl Folder {
    /// `path` is a `.qaas` folder under any name, or a project that has one.
    pub(super) fn open(path: &Path) -> Result<Self, ToolError> {
        let refuse = |cause: &dyn std::fmt::Display| {
            let message = format!("cannot import `{}`: {cause}", path.display());
            ToolError::new(Code::NotFound, message, "give the path of a `.qaas` folder")
        };
        let inner = path.join(".qaas");
        let folder = if inner.is_dir() { inner.as_path() } else { path };
        let real = folder.canonicalize().map_err(|cause| refuse(&cause))?;
        if !["config", "tickets", "runs"].iter().any(|part| real.join(part).is_dir()) {
            return Err(refuse(&"it has no `config`, `tickets` or `runs` folder"));
        }
        Ok(Self(real))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// The folder that the original was run in.
    pub(super) fn project(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    pub(super) fn runs(&self, summary: &mut Summary) -> Vec<PathBuf> {
        list(&self.0.join("runs"), summary).into_iter().filter(|run| run.is_dir()).collect()
    }

    /// Reports the files and folders that are not imported.
    pub(super) fn note_the_rest(&self, summary: &mut Summary) {
        if self.0.join(".env").exists() {
            let file = summary.name(&self.0.join(".env"));
            summary.advise(format!("qarail reads no {file}: give the servers its variables"));
        }
        let is_among = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
        for path in list(&self.0, summary) {
            if !is_among(&path, &["config", "tickets", "runs"]) {
                summary.not_carried_over(&path, "qarail has no use for it");
            }
        }
        // Each name is reported once, however many runs have it.
        let mut rest = BTreeSet::new();
        for run in self.runs(summary) {
            for path in entries(&run).unwrap_or_default() {
                if !is_among(&path, &["envelopes", "artifacts"])
                    && let Some(name) = path.file_name()
                {
                    rest.insert(self.0.join("runs/*").join(name));
                }
            }
        }
        for path in rest {
            let why = if path.ends_with("ledger.jsonl") {
                "qarail's ledger holds only what its own servers saw"
            } else {
                "it describes a run that is over"
            };
            summary.not_carried_over(&path, why);
        }
    }
}

/// What `folder` holds, by name. Hidden files are the original's unfinished writes.
pub(super) fn list(folder: &Path, summary: &mut Summary) -> Vec<PathBuf> {
    entries(folder).unwrap_or_else(|cause| {
        if cause.kind() != io::ErrorKind::NotFound {
            summary.skip(folder, cause);
        }
        Vec::new()
    })
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// The files in `folder` that end in `extension`. The original read no others.
pub(super) fn files(folder: &Path, extension: &str, summary: &mut Summary) -> Vec<PathBuf> {
    let (read, others): (Vec<_>, Vec<_>) = (list(folder, summary).into_iter())
        .filter(|path| !path.is_dir())
        .partition(|path| path.extension().is_some_and(|found| found == extension));
    for path in others {
        summary.not_carried_over(&path, format_args!("its name does not end in `.{extension}`"));
    }
    read
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn bytes(path: &Path) -> Result<Vec<u8>, Cause> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err("it is not a file".into());
    }
    if metadata.len() > MAX_BYTES {
        return Err("it is larger than 32 MiB".into());
    }
    Ok(fs::read(path)?)
}

pub(super) fn text(path: &Path) -> Result<String, Cause> {
    let bytes = bytes(path)?;
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
    if had_errors {
        return Err("it is not UTF-8".into());
    }
    Ok(text.into_owned())
}

/// A JSON object, without credentials.
pub(super) fn json(path: &Path, redactor: &Redactor) -> Result<serde_json::Value, Cause> {
    let mut object = serde_json::Value::Object(serde_json::from_str(&text(path)?)?);
    redactor.value(&mut object);
    Ok(object)
}
