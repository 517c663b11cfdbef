use std::io;
use std::path::PathBuf;

use qarail_fault::{Code, Fault};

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
    #[error("could not make the state folder `{}`: {cause}", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    #[error("the store cannot be used: {0}")]
    Database(String),
    #[error("the store holds something that cannot be read: {0}")]
    Damaged(String),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_BUSY: i32 = 5;
        let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
        // The low byte of an extended code is the plain one.
        if code.is_some_and(|code| code & 0xff == SQLITE_BUSY)
            || matches!(error, sqlx::Error::PoolTimedOut)
        {
            return Self::Locked;
        }
        Self::Database(error.to_string())
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Fault for StoreError {
    fn code(&self) -> Code {
        Code::Unavailable
    }

    fn remedy(&self) -> String {
        match self {
            Self::Locked => "try again; if it lasts, close the program that has the store open",
            Self::Newer { .. } => "install a newer qarail; the store was left as it is",
            Self::Folder { .. } => "make that folder writable, or choose another with `--state`",
            Self::Database(_) | Self::Damaged(_) => {
                "check the disk's space, and that `qarail.db` in the state folder is writable and \
                 whole; or choose another folder with `--state`"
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
