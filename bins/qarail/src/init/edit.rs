//! A change to one of the user's files, worked out before anything is written.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use qarail_context::{Code, ToolError};
use qarail_exec::write_atomically;

use super::files::MAX_BYTES;

const BOM: &str = "\u{feff}";

pub(super) struct Edit {
    /// The path that messages show.
    name: PathBuf,
    /// The path that is written, with links resolved.
    path: PathBuf,
    change: Change,
}

enum Change {
    Keep,
    Create(String),
    Update(String),
}

impl Edit {
    pub(super) fn keep(folder: &Path, path: &Path) -> Self {
        let name = path.strip_prefix(folder).unwrap_or(path).to_owned();
        Self { name, path: path.to_owned(), change: Change::Keep }
    }

    /// Creates the file, unless something, even a dangling link, is at `path`.
    pub(super) fn create(folder: &Path, path: &Path, text: String) -> Self {
        let is_free = path.symlink_metadata().is_err();
        let change = if is_free { Change::Create(text) } else { Change::Keep };
        Self { change, ..Self::keep(folder, path) }
    }

    /// Whether the file at `path` is one that [`update`](Self::update) would change.
    pub(super) fn can_update(folder: &Path, path: &Path) -> bool {
        read(folder, path).is_ok_and(|(real, _)| !is_read_only(&real))
    }

    /// Gives the file what `amend` makes of its text, which is empty where there is no file.
    pub(super) fn update(
        folder: &Path,
        name: impl AsRef<Path>,
        amend: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<Self, ToolError> {
        let name = name.as_ref().strip_prefix(folder).unwrap_or(name.as_ref());
        let refuse = |cause: String| {
            let name = name.display();
            let message = format!("cannot add to `{name}`, so no file was changed: {cause}");
            let remedy = "mend that file or move it aside, then run `qarail init` again";
            ToolError::new(Code::InvalidArgument, message, remedy)
        };
        let (path, old) = read(folder, name).map_err(|cause| refuse(cause.to_string()))?;
        let text = old.as_deref().unwrap_or_default();
        let (bom, text) = match text.strip_prefix(BOM) {
            Some(rest) => (BOM, rest),
            None => ("", text),
        };
        let new = format!("{bom}{}", amend(text).map_err(refuse)?);
        let change = match old {
            None => Change::Create(new),
            Some(old) if old == new => Change::Keep,
            Some(_) if is_read_only(&path) => {
                return Err(refuse("it is read-only".to_owned()));
            }
            Some(_) => Change::Update(new),
        };
        Ok(Self { name: name.into(), path, change })
    }

    /// What the file will hold, if it changes.
    fn text(&self) -> Option<&str> {
        match &self.change {
            Change::Keep => None,
            Change::Create(text) | Change::Update(text) => Some(text),
        }
    }

    pub(super) fn apply(&self) -> Result<(), ToolError> {
        let Some(text) = self.text() else { return Ok(()) };
        write_atomically(&self.path, text.as_bytes()).map_err(|cause| {
            let message = format!("could not write `{}`: {cause}", self.name.display());
            let remedy = "make its folder writable, then run `qarail init` again";
            ToolError::new(Code::Unavailable, message, remedy)
        })
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.change {
            Change::Keep => "kept",
            Change::Create(_) => "created",
            Change::Update(_) => "updated",
        };
        write!(f, "{verb:<8}{}", self.name.display())
    }
}

fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
}

/// Where the file `name` really is, and its text if it exists.
fn read(folder: &Path, name: &Path) -> io::Result<(PathBuf, Option<String>)> {
    let path = folder.join(name);
    let nearest = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(folder);
    // A link is followed so that writing does not replace it. It must stay inside the project, or
    // a cloned project could have any file overwritten.
    let real = nearest.canonicalize().ok().filter(|real| real.starts_with(folder));
    let real =
        real.ok_or_else(|| io::Error::other("a link leads nowhere, or out of the project"))?;
    let metadata = match path.metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok((path, None)),
        metadata => metadata?,
    };
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(io::Error::other("it is not a file of at most 1 MiB"));
    }
    let text = String::from_utf8(fs::read(&real)?);
    Ok((real, Some(text.map_err(|_| io::Error::other("it is not UTF-8"))?)))
}
