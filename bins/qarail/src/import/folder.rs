//! Reading the files of a `.qaas` folder.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use qarail_context::{Code, Redactor, ToolError};

use super::account::Account;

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
        let inner = Some(path.join(".qaas")).filter(|inner| inner.is_dir());
        let real = inner.as_deref().unwrap_or(path).canonicalize().map_err(|it| refuse(&it))?;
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

    pub(super) fn runs(&self, account: &mut Account) -> Vec<PathBuf> {
        list(&self.0.join("runs"), account).into_iter().filter(|run| run.is_dir()).collect()
    }

    /// Names whatever else the folder holds.
    pub(super) fn note_the_rest(&self, account: &mut Account) {
        if self.0.join(".env").exists() {
            let file = account.name(&self.0.join(".env"));
            account.advise(format!("qarail reads no {file}: give the servers its variables"));
        }
        let is_among = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
        for path in list(&self.0, account) {
            if !is_among(&path, &["config", "tickets", "runs"]) {
                account.leave(&path, "qarail has no use for it");
            }
        }
        let mut rest: Vec<_> = (self.runs(account).iter())
            .flat_map(|run| entries(run).unwrap_or_default())
            .filter(|path| !is_among(path, &["envelopes", "artifacts"]))
            .filter_map(|path| Some(self.0.join("runs/*").join(path.file_name()?)))
            .collect();
        rest.sort();
        rest.dedup();
        for path in rest {
            let why = match path.ends_with("ledger.jsonl") {
                true => "qarail's ledger holds only what its own servers saw",
                false => "it describes a run that is over",
            };
            account.leave(&path, why);
        }
    }
}

/// What `folder` holds, by name. Hidden files are the original's unfinished writes.
pub(super) fn list(folder: &Path, account: &mut Account) -> Vec<PathBuf> {
    entries(folder).unwrap_or_else(|cause| {
        if cause.kind() != io::ErrorKind::NotFound {
            account.skip(folder, cause);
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
pub(super) fn files(folder: &Path, extension: &str, account: &mut Account) -> Vec<PathBuf> {
    let (read, others): (Vec<_>, Vec<_>) = (list(folder, account).into_iter())
        .filter(|path| !path.is_dir())
        .partition(|path| path.extension().is_some_and(|found| found == extension));
    for path in others {
        account.leave(&path, format_args!("its name does not end in `.{extension}`"));
    }
    read
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn bytes(path: &Path) -> Result<Vec<u8>, Cause> {
    match path.metadata()? {
        found if !found.is_file() => Err("it is not a file".into()),
        found if found.len() > MAX_BYTES => Err("it is larger than 32 MiB".into()),
        _ => Ok(fs::read(path)?),
    }
}

pub(super) fn text(path: &Path) -> Result<String, Cause> {
    match encoding_rs::UTF_8.decode(&bytes(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        (.., true) => Err("it is not UTF-8".into()),
    }
}

/// A JSON object, without credentials.
pub(super) fn json(path: &Path, redactor: &Redactor) -> Result<serde_json::Value, Cause> {
    let mut object = serde_json::Value::Object(serde_json::from_str(&text(path)?)?);
    redactor.value(&mut object);
    Ok(object)
}
