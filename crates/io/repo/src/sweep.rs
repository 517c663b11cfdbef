//! A quick first pass over the working tree, which leaves gix only the files that are in doubt.
//!
//! gix walks the tree once for new files and once for changed ones, and names each file by its whole
//! path. This opens each folder once, asks about its files from there, and lists it only if it has
//! changed. It concludes nothing but that a file is untouched.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

use gix::bstr::{BString, ByteSlice};
use gix::index::entry::stat::Time;
use gix::index::entry::{Flags, Mode, Stat};
use gix::index::{Entry, State};
use rustix::fs::{self, AtFlags, Dir, FileType, OFlags, openat, statat};

use crate::listings::{Listed, Listings, ListingsByStamp, listing};
use crate::staged::children;

const MAX_THREADS: usize = 8;

#[derive(Clone, Copy)]
struct Folder<'i> {
    /// Its path, which is empty or ends in a slash.
    prefix: &'i [u8],
    /// The index entries below it.
    entries: &'i [Entry],
}

/// A file or folder that the index does not have, and so is untracked or ignored.
pub(crate) struct Unindexed {
    pub(crate) path: BString,
    pub(crate) is_folder: bool,
}

#[derive(Default)]
struct Findings<'i> {
    untouched: Vec<usize>,
    unindexed: Vec<Unindexed>,
    folders: Vec<Folder<'i>>,
    fresh: ListingsByStamp,
}

/// Marks each untouched file's entry as up to date, and returns what the index does not have.
pub(crate) fn sweep(
    root: &Path,
    index: &mut State,
    listings: &Listings,
) -> io::Result<Vec<Unindexed>> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let root = File::open(root)?;
    let known = listings.known();
    let mut untouched = Vec::new();
    let mut unindexed = Vec::new();
    let mut fresh = ListingsByStamp::new();
    // The walk is breadth first, and the threads share out the folders of each level.
    let mut level = vec![Folder { prefix: b"", entries: index.entries() }];
    while !level.is_empty() {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut findings = Findings::default();
            while let Some(&folder) = level.get(next.fetch_add(1, Ordering::Relaxed)) {
                visit(&root, index, &known, folder, &mut findings)?;
            }
            io::Result::Ok(findings)
        };
        let shares = thread::scope(|scope| {
            let workers: Vec<_> =
                (1..threads.min(level.len())).map(|_| scope.spawn(work)).collect();
            let own = work();
            let theirs =
                workers.into_iter().map(|worker| worker.join().or(Err(io::ErrorKind::Other))?);
            theirs.chain([own]).collect::<io::Result<Vec<_>>>()
        })?;
        level = Vec::new();
        for findings in shares {
            untouched.extend(findings.untouched);
            unindexed.extend(findings.unindexed);
            level.extend(findings.folders);
            fresh.extend(findings.fresh);
        }
    }
    listings.replace(fresh);
    for position in untouched {
        index.entries_mut()[position].flags |= Flags::UPTODATE;
    }
    Ok(unindexed)
}

fn visit<'i>(
    root: &File,
    index: &'i State,
    known: &ListingsByStamp,
    Folder { prefix, entries }: Folder<'i>,
    findings: &mut Findings<'i>,
) -> io::Result<()> {
    let tracked = children(index, entries, prefix.len());
    let tracked: HashMap<_, _> =
        tracked.map(|child| ((child.name, child.is_folder), child.entries)).collect();
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let path = prefix.strip_suffix(b"/").unwrap_or(b".");
    let mut folder = Dir::new(openat(root, path, flags, fs::Mode::empty())?)?;

    for Listed { name, is_folder } in listing(&mut folder, known, &mut findings.fresh)?.iter() {
        let stat = || statat(folder.fd()?, name.as_slice(), AtFlags::SYMLINK_NOFOLLOW);
        match tracked.get(&(name.as_bstr(), *is_folder)).copied() {
            Some(entries @ [first, ..]) if *is_folder => {
                let prefix = &first.path(index)[..=prefix.len() + name.len()];
                findings.folders.push(Folder { prefix, entries });
            }
            Some([entry]) if stat().is_ok_and(|file| is_untouched(index, entry, &file)) => {
                findings.untouched.extend(index.entries().element_offset(entry));
            }
            Some(_) => {}
            None => {
                let path = [prefix, name].concat().into();
                findings.unindexed.push(Unindexed { path, is_folder: *is_folder });
            }
        }
    }
    Ok(())
}

/// Whether `file` still matches its entry. This compares every field that git can, even those
/// that git's config says to ignore.
fn is_untouched(index: &State, entry: &Entry, file: &fs::Stat) -> bool {
    // The index keeps the low 32 bits of each field.
    let stat = Stat {
        mtime: Time { secs: file.st_mtime as u32, nsecs: file.st_mtime_nsec as u32 },
        ctime: Time { secs: file.st_ctime as u32, nsecs: file.st_ctime_nsec as u32 },
        dev: entry.stat.dev,
        ino: file.st_ino as u32,
        uid: file.st_uid,
        gid: file.st_gid,
        size: file.st_size as u32,
    };
    let mode = if file.st_mode & 0o100 == 0 { Mode::FILE } else { Mode::FILE_EXECUTABLE };
    FileType::from_raw_mode(file.st_mode).is_file()
        && stat == entry.stat
        && mode == entry.mode
        && entry.stage_raw() == 0
        && !stat.is_racy(index.timestamp(), Default::default())
        // Git zeroes the size of an entry that it no longer trusts.
        && (stat.size == 0) == entry.id.is_empty_blob()
}
