//! A quick first pass over the working tree, which leaves gix only the files that are in doubt.
//!
//! gix walks the tree once for new files and once for changed ones, and names each file by its whole
//! path. This lists each folder once and asks about its files through that listing, which takes about
//! half the time. It concludes nothing but that a file is untouched.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io, thread};

use gix::bstr::{BString, ByteSlice};
use gix::index::entry::stat::Time;
use gix::index::entry::{Flags, Mode, Stat};
use gix::index::{Entry, State};

use crate::files::is_executable;
use crate::staged::children;

const MAX_THREADS: usize = 8;

/// A folder's path, which is empty or ends in a slash, and the entries below it.
type Folder<'i> = (&'i [u8], &'i [Entry]);

#[derive(Default)]
struct Findings<'i> {
    untouched: Vec<usize>,
    unknown: Vec<(BString, bool)>,
    folders: Vec<Folder<'i>>,
}

/// Marks each untouched file's entry as up to date. Returns what the index does not have, with
/// whether it is a folder.
pub(crate) fn sweep(root: &Path, index: &mut State) -> io::Result<Vec<(BString, bool)>> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let (mut untouched, mut unknown) = (Vec::new(), Vec::new());
    let mut level: Vec<Folder> = vec![(b"", index.entries())];
    while !level.is_empty() {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut findings = Findings::default();
            while let Some(&folder) = level.get(next.fetch_add(1, Ordering::Relaxed)) {
                list(root, index, folder, &mut findings)?;
            }
            io::Result::Ok(findings)
        };
        let shares = thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..threads.min(level.len())).map(|_| scope.spawn(work)).collect();
            let own = work();
            let theirs =
                helpers.into_iter().map(|helper| helper.join().or(Err(io::ErrorKind::Other))?);
            theirs.chain([own]).collect::<io::Result<Vec<_>>>()
        })?;
        level = Vec::new();
        for findings in shares {
            untouched.extend(findings.untouched);
            unknown.extend(findings.unknown);
            level.extend(findings.folders);
        }
    }
    for position in untouched {
        index.entries_mut()[position].flags |= Flags::UPTODATE;
    }
    Ok(unknown)
}

fn list<'i>(
    root: &Path,
    index: &'i State,
    (prefix, entries): Folder<'i>,
    findings: &mut Findings<'i>,
) -> io::Result<()> {
    let tracked = children(index, entries, prefix.len());
    let tracked: HashMap<_, _> =
        tracked.map(|(name, is_folder, at)| ((name, is_folder), at)).collect();
    for found in fs::read_dir(root.join(OsStr::from_bytes(prefix)))? {
        let found = found?;
        let (name, is_folder) = (found.file_name(), found.file_type()?.is_dir());
        let name = name.as_bytes().as_bstr();
        match tracked.get(&(name, is_folder)).copied() {
            Some(entries @ [first, ..]) if is_folder => {
                findings.folders.push((&first.path(index)[..=prefix.len() + name.len()], entries));
            }
            Some([entry])
                if found.metadata().is_ok_and(|file| is_untouched(index, entry, &file)) =>
            {
                findings.untouched.extend(index.entries().element_offset(entry));
            }
            None if name != ".git" => {
                findings.unknown.push(([prefix, name].concat().into(), is_folder))
            }
            _ => {}
        }
    }
    Ok(())
}

/// The strictest reading of git's test, whatever the config relaxes.
fn is_untouched(index: &State, entry: &Entry, file: &fs::Metadata) -> bool {
    // The index keeps the low 32 bits of each field.
    let time = |secs, nsecs| Time { secs: secs as u32, nsecs: nsecs as u32 };
    let stat = Stat {
        mtime: time(file.mtime(), file.mtime_nsec()),
        ctime: time(file.ctime(), file.ctime_nsec()),
        dev: entry.stat.dev,
        ino: file.ino() as u32,
        uid: file.uid(),
        gid: file.gid(),
        size: file.len() as u32,
    };
    let mode = if is_executable(file) { Mode::FILE_EXECUTABLE } else { Mode::FILE };
    file.is_file()
        && (stat, mode, 0) == (entry.stat, entry.mode, entry.stage_raw())
        && !stat.is_racy(index.timestamp(), Default::default())
        // Git zeroes the size of an entry that it no longer trusts.
        && (stat.size == 0) == entry.id.is_empty_blob()
}
