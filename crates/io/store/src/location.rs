//! Where a store is: in a folder, or at a database's URL.

use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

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
    /// Every password in the URL, both as it is written there and as the database receives it.
    pub fn passwords(&self) -> Vec<String> {
        let Self::Url(url) = self else { return Vec::new() };
        let url = url.split_once('#').map_or(url.as_str(), |(url, _fragment)| url);
        let (address, query) = url.split_once('?').unwrap_or((url, ""));

        let mut passwords = Vec::new();
        if let Some(password) = login_password(address) {
            passwords.push(password.to_owned());
            passwords.push(decoded(password));
        }
        for parameter in query.split('&') {
            if let Some(password) = parameter.strip_prefix("password=") {
                passwords.push(password.to_owned());
                // Only in a query does `+` stand for a space.
                passwords.push(decoded(&password.replace('+', " ")));
            }
        }
        passwords.dedup();
        passwords
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self {
            Self::Folder(_) => Dialect::Sqlite,
            Self::Url(_) => Dialect::Postgres,
        }
    }
}

/// The password of `scheme://user:password@host/database`. The database's name may hold an `@` too.
fn login_password(address: &str) -> Option<&str> {
    let (_scheme, rest) = address.split_once("://")?;
    let authority = rest.split('/').next()?;
    let (login, _host) = authority.rsplit_once('@')?;
    let (_user, password) = login.split_once(':')?;
    Some(password)
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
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

    fn passwords(place: &str) -> Vec<String> {
        Location::from(place).passwords()
    }

    #[test]
    fn a_password_is_found_in_both_places_that_postgres_reads_one() {
        assert_eq!(passwords("postgres://pat:hunter2@db:5432/qa"), ["hunter2"]);
        assert_eq!(passwords("postgres://db/qa?password=hunter2&sslmode=require"), ["hunter2"]);
        assert_eq!(passwords("postgres://pat:first@db/qa?password=second"), ["first", "second"]);
    }

    #[test]
    fn an_at_sign_after_the_host_is_not_the_end_of_the_login() {
        assert_eq!(passwords("postgres://pat:hunter2@db/qa?application_name=ci@home"), ["hunter2"]);
        assert_eq!(passwords("postgres://pat:hunter2@db/qa@home"), ["hunter2"]);
        assert_eq!(passwords("postgres://pat:hunter@2@db/qa"), ["hunter@2"]);
    }

    #[test]
    fn an_encoded_password_is_known_in_both_spellings() {
        assert_eq!(passwords("postgres://pat:a%2Fb+c@db/qa"), ["a%2Fb+c", "a/b+c"]);
        assert_eq!(passwords("postgres://db/qa?password=a%2Fb+c"), ["a%2Fb+c", "a/b c"]);
    }

    #[test]
    fn a_port_or_a_folder_is_not_taken_for_a_password() {
        for place in ["postgres://pat@db:5432/qa", "postgres://db:5432/qa?user=a@b", "a?password=b"]
        {
            assert!(passwords(place).is_empty(), "{place}");
        }
    }
}
