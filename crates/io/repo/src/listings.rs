//! What folders held when they were last listed: git's untracked cache, kept in memory.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use gix::bstr::BString;
use rustix::fs::{AtFlags, Dir, FileType, statat};

/// A folder that changed this lately may change again without its timestamp showing it.
const SETTLED_AFTER_S: i64 = 2;

/// The names in a folder, each with whether it is a folder too.
pub(crate) type Names = Arc<[(BString, bool)]>;

/// A folder's device, inode and time of last change, which any new or removed name moves on.
type Stamp = [i128; 4];

pub(crate) type Known = HashMap<Stamp, Names>;

/// Lets one [`Repo`](crate::Repo) after another skip listing the folders that have not changed.
#[derive(Debug, Default)]
pub struct Listings(Mutex<Arc<Known>>);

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
    let (now, stat) = (gix::date::Time::now_utc().seconds, folder.stat()?);
    let stamp: Stamp =
        [stat.st_dev.into(), stat.st_ino.into(), stat.st_ctime.into(), stat.st_ctime_nsec.into()];
    let names = known.get(&stamp).cloned().map_or_else(|| list(folder), Ok)?;
    if stamp[2] + i128::from(SETTLED_AFTER_S) < now.into() {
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
