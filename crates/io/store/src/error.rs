//! Why the store cannot be used, and what to do about it.

use std::io;
use std::path::PathBuf;

use qarail_fault::{Code, Fault, quoted_list};

use crate::RunName;
use crate::dialect::CONNECT_TIMEOUT;

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A store that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
#[non_exhaustive]
pub enum StoreError {
    #[error("the store is locked by another process")]
    Locked,
    #[error("the store has format {found}, and this qarail reads formats up to {known}")]
    Newer { found: usize, known: usize },
    #[error("cannot use the state folder `{}`: {cause}", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    #[error("the store in `{}` could not be moved to `{}`: {cause}", from.display(), to.display())]
    NotMoved { from: PathBuf, to: PathBuf, cause: io::Error },
    #[error("this repository has several stores, and none is chosen for you: {}", quoted_list(.0))]
    Several(Vec<String>),
    #[error("the store is gone, though it has been written to")]
    Lost { witness: PathBuf },
    #[error("the store `{}` has been emptied", .0.display())]
    Emptied(PathBuf),
    #[error("the store `{}` was replaced while this program had it open", .0.display())]
    Replaced(PathBuf),
    #[error("the store's database offers no TLS that can be verified: {0}")]
    Tls(String),
    #[error("the state's URL is not of the form postgres://USER@HOST/DATABASE")]
    Url,
    #[error("the state's URL has the parameter `{name}`, which is none of: {known}")]
    Parameter { name: String, known: &'static str },
    #[error("the text holds a NUL character, which this store cannot keep there")]
    Nul,
    #[error("the database did not confirm a write: {0}")]
    Unconfirmed(String),
    #[error("the store's database does not answer: {0}")]
    Unreachable(String),
    #[error("the store to copy from holds nothing")]
    NothingToCopy,
    #[error("the store to copy to is not empty")]
    NotEmpty,
    #[error("there is no run `{0}`")]
    NoRun(RunName),
    #[error("no token matches")]
    NoToken,
    #[error("the system gave no random bytes: {0}")]
    NoRandomness(getrandom::Error),
    #[error("the store cannot be used: {0}")]
    Database(String),
    #[error("the store holds something that cannot be read: {0}")]
    Damaged(String),
}

impl StoreError {
    pub(crate) fn no_connection() -> Self {
        Self::Unreachable(format!("no connection within {CONNECT_TIMEOUT:?}"))
    }

    /// The failure of a statement that commits. If the answer was lost, it may have done so.
    pub(crate) fn of_commit(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(_) => match error.into() {
                Self::Unreachable(cause) => Self::Unconfirmed(cause),
                refusal => refusal,
            },
            error => Self::Unconfirmed(error.to_string()),
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_BUSY: i32 = 5;
        const POSTGRES_LOCK_NOT_AVAILABLE: &str = "55P03";
        const POSTGRES_BAD_CHARACTER: &str = "22021";
        /// It is full, stopping, crashing or starting.
        const POSTGRES_NOT_SERVING: [&str; 4] = ["53300", "57P01", "57P02", "57P03"];
        // PostgreSQL's codes have five characters. SQLite's have the primary code in the low byte.
        let is_lock = |code: &str| match code.parse::<i32>() {
            Ok(number) if code.len() < 5 => number & 0xff == SQLITE_BUSY,
            _ => code == POSTGRES_LOCK_NOT_AVAILABLE,
        };
        match error {
            sqlx::Error::Database(error) if error.code().is_some_and(|code| is_lock(&code)) => {
                Self::Locked
            }
            sqlx::Error::Database(error)
                if error.code().as_deref() == Some(POSTGRES_BAD_CHARACTER) =>
            {
                Self::Nul
            }
            sqlx::Error::Database(error)
                if error.code().is_some_and(|code| POSTGRES_NOT_SERVING.contains(&&*code)) =>
            {
                Self::Unreachable(error.message().to_owned())
            }
            sqlx::Error::Database(error) => Self::Database(error.message().to_owned()),
            sqlx::Error::Io(cause) => Self::Unreachable(cause.to_string()),
            error => Self::Database(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Fault for StoreError {
    fn code(&self) -> Code {
        match self {
            Self::Url | Self::Parameter { .. } | Self::Nul => Code::InvalidArgument,
            Self::Unconfirmed(_) => Code::OutcomeUnknown,
            Self::NothingToCopy | Self::NoRun(_) | Self::NoToken => Code::NotFound,
            Self::NotEmpty => Code::Conflict,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::Lost { witness } => {
                return format!(
                    "ask the operator to restore it from a backup; to start with no tickets, they \
                     delete `{}` and restart the servers",
                    witness.display()
                );
            }
            Self::NotMoved { .. } => {
                "ask the operator to stop the servers and move it, or to name it with `--state`"
            }
            Self::Several(_) => {
                "ask the operator to rename each folder but the one to keep; `--state` opens any of them"
            }
            Self::Emptied(_) => {
                "ask the operator to restore it from a backup; to start with no tickets, they delete \
                 its folder and restart the servers"
            }
            Self::Replaced(_) => "ask the operator to restart this server",
            Self::Tls(_) => {
                "add `sslrootcert=FILE` to the state's URL; on a network that you trust, \
                 `sslmode=require` or `sslmode=disable` does without"
            }
            Self::Locked => "try again; if it lasts, close the program that has the store open",
            Self::Newer { .. } => "install a newer qarail; the store was left as it is",
            Self::Folder { .. } => "make that folder writable, or choose another with `--state`",
            Self::Url | Self::Parameter { .. } => "mend the URL, or give a folder",
            Self::Nul => "leave that character out",
            Self::Unconfirmed(_) => "it may have been stored: look before you repeat it",
            Self::Unreachable(_) => "try again; if it lasts, check the database and the state's URL",
            Self::NoRun(_) => "see `qarail run list`",
            Self::NoToken => "see `qarail token list`",
            Self::NoRandomness(_) => "try again",
            Self::NothingToCopy => "give the state folder itself, such as `.git/qarail`, or a URL",
            Self::NotEmpty => "copy to a new folder or an empty database; nothing was changed",
            Self::Database(_) | Self::Damaged(_) => {
                "check that the store (`qarail.db` in the state folder, or the database at its URL) \
                 is whole, writable and has room; or choose another with `--state`"
            }
        }
        .to_owned()
    }
}

/// Text that names no run or artifact.
#[derive(Debug, Clone, thiserror::Error)]
#[error("`{}` is not {expected}", text.escape_debug())]
pub struct InvalidName {
    pub(crate) text: String,
    pub(crate) expected: &'static str,
}

impl Fault for InvalidName {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        format!("give {}", self.expected)
    }
}
