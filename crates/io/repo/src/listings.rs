//! What folders held when they were last listed: git's untracked cache, kept in memory.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use gix::bstr::BString;
use rustix::fs::{AtFlags, Dir, FileType, statat};

/// A folder that changed this recently may change again without its timestamp showing it.
const SETTLED_AFTER_S: i64 = 2;

/// The names in a folder, each with whether it is a folder too.
pub(crate) type Names = Arc<[(BString, bool)]>;

/// Identifies a folder and its contents: adding or removing a name changes the folder's ctime.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    device: i128,
    inode: i128,
    ctime_s: i128,
    ctime_ns: i128,
}

pub(crate) type Known = HashMap<Stamp, Names>;

/// Lets one [`Repo`](crate::Repo) after another skip listing the folders that have not changed.
#[derive(Debug, Default)]
pub(crate) struct Listings(Mutex<Arc<Known>>);

impl Listings {
    pub(crate) fn known(&self) -> Arc<Known> {
        Arc::clone(&self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn replace(&self, known: Known) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(known);
    }
}

/// The names in `folder`, from `known` if it has them. What can be trusted later goes into `learnt`.
pub(crate) fn names(folder: &mut Dir, known: &Known, learnt: &mut Known) -> io::Result<Names> {
    let now = gix::date::Time::now_utc().seconds;
    let stat = folder.stat()?;
    let stamp = Stamp {
        device: stat.st_dev.into(),
        inode: stat.st_ino.into(),
        ctime_s: stat.st_ctime.into(),
        ctime_ns: stat.st_ctime_nsec.into(),
    };
    let names = match known.get(&stamp) {
        Some(names) => Arc::clone(names),
        None => list(folder)?,
    };
    if stamp.ctime_s + i128::from(SETTLED_AFTER_S) < now.into() {
        learnt.insert(stamp, Arc::clone(&names));
    }
    Ok(names)
}

fn list(folder: &mut Dir) -> io::Result<Names> {
    let mut names = Vec::new();
    while let Some(entry) = folder.read().transpose()? {
        let name = entry.file_name();
        let kind = match entry.file_type() {
            FileType::Unknown => FileType::from_raw_mode(
                statat(folder.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode,
            ),
            kind => kind,
        };
        if ![c".", c"..", c".git"].contains(&name) {
            names.push((name.to_bytes().into(), kind.is_dir()));
        }
    }
    Ok(names.into())
}
