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
    /// The password in the URL, as it is written there. One in the query outweighs one before the host.
    pub fn password(&self) -> Option<&str> {
        let Self::Url(url) = self else { return None };
        let mut parameters = url.split(['?', '&']).skip(1);
        if let Some(password) = parameters.find_map(|parameter| parameter.strip_prefix("password="))
        {
            return Some(password);
        }
        let (_scheme, rest) = url.split_once("://")?;
        let (login, _host) = rest.rsplit_once('@')?;
        let (_user, password) = login.split_once(':')?;
        Some(password)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_found_in_both_places_that_postgres_reads_one() {
        for (place, password) in [
            ("postgres://pat:hunter2@db:5432/qa", Some("hunter2")),
            ("postgres://db:5432/qa?user=pat&password=hunter2&sslmode=require", Some("hunter2")),
            ("postgres://pat@db:5432/qa", None),
            ("state?password=hunter2", None),
        ] {
            assert_eq!(Location::from(place).password(), password, "{place}");
        }
    }
}
