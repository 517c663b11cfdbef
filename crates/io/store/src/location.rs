use std::fmt;
use std::path::{Path, PathBuf};

use crate::dialect::Dialect;

/// Where a store is. Text with `://` in it converts to a URL, and any other to a folder.
#[derive(Clone)]
#[non_exhaustive]
pub enum Location {
    /// A folder, for SQLite.
    Folder(PathBuf),
    /// A `postgres://` URL, which may hold a password.
    Url(String),
}

impl Location {
    /// The password in the URL, as it is written there.
    pub fn password(&self) -> Option<&str> {
        let Self::Url(url) = self else { return None };
        let (login, _) = url.split_once("://")?.1.rsplit_once('@')?;
        Some(login.split_once(':')?.1)
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self {
            Self::Folder(_) => Dialect::Sqlite,
            Self::Url(_) => Dialect::Postgres,
        }
    }
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(place: P) -> Self {
        let path = place.as_ref();
        match path.to_str() {
            Some(url) if url.contains("://") => Self::Url(url.to_owned()),
            _ => Self::Folder(std::path::absolute(path).unwrap_or_else(|_| path.to_owned())),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => f.debug_tuple("Folder").field(folder).finish(),
            Self::Url(_) => f.debug_tuple("Url").finish_non_exhaustive(),
        }
    }
}
