//! What folders held when they were last listed: git's untracked cache, kept in memory.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use gix::bstr::BString;
use rustix::fs::{AtFlags, Dir, FileType, statat};

/// A folder that changed this recently may change again without its timestamp showing it.
const SETTLED_AFTER_S: i64 = 2;

/// Something that a folder holds.
#[derive(Debug)]
pub(crate) struct Listed {
    pub(crate) name: BString,
    pub(crate) is_folder: bool,
}

pub(crate) type Listing = Arc<[Listed]>;

/// Identifies a folder and its contents: adding or removing a name changes the folder's ctime.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    device: i128,
    inode: i128,
    ctime_s: i128,
    ctime_ns: i128,
}

pub(crate) type ListingsByStamp = HashMap<Stamp, Listing>;

/// Lets one [`Repo`](crate::Repo) after another skip listing the folders that have not changed.
#[derive(Debug, Default)]
pub(crate) struct Listings(Mutex<Arc<ListingsByStamp>>);

impl Listings {
    pub(crate) fn known(&self) -> Arc<ListingsByStamp> {
        Arc::clone(&self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn replace(&self, known: ListingsByStamp) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(known);
    }
}

/// What `folder` holds, from `known` if it has not changed. The listing goes into `fresh` if the
/// next walk can trust it.
pub(crate) fn listing(
    folder: &mut Dir,
    known: &ListingsByStamp,
    fresh: &mut ListingsByStamp,
) -> io::Result<Listing> {
    let now = gix::date::Time::now_utc().seconds;
    let stat = folder.stat()?;
    let stamp = Stamp {
        device: stat.st_dev.into(),
        inode: stat.st_ino.into(),
        ctime_s: stat.st_ctime.into(),
        ctime_ns: stat.st_ctime_nsec.into(),
    };
    let listing = match known.get(&stamp) {
        Some(listing) => Arc::clone(listing),
        None => list(folder)?,
    };
    if stamp.ctime_s + i128::from(SETTLED_AFTER_S) < now.into() {
        fresh.insert(stamp, Arc::clone(&listing));
    }
    Ok(listing)
}

fn list(folder: &mut Dir) -> io::Result<Listing> {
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
            names.push(Listed { name: name.to_bytes().into(), is_folder: kind.is_dir() });
        }
    }
    Ok(names.into())
}
