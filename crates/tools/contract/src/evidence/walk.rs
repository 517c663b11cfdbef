//! The source files under a folder, read on all cores.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use qarail_consumers::{Found, Search};
use qarail_fault::{StopFlag, Stopped};

/// A larger file is taken to be generated, and is not searched.
const MAX_FILE_BYTES: u64 = 2 << 20;

const EXTENSIONS: &[&str] = &[
    "astro", "bash", "c", "cc", "cjs", "clj", "cljs", "coffee", "cpp", "cs", "cshtml", "cts",
    "cxx", "dart", "elm", "erb", "ex", "exs", "fs", "go", "groovy", "h", "hbs", "hpp", "htm",
    "html", "java", "js", "jsp", "jsx", "kt", "kts", "lua", "m", "mjs", "mm", "mts", "php", "pl",
    "ps1", "py", "razor", "rb", "rs", "scala", "sh", "svelte", "swift", "ts", "tsx", "twig", "vb",
    "vue",
];

/// Folders of other people's code and of build output, which not every project tells git to ignore.
const SKIPPED_FOLDERS: [&str; 7] =
    ["node_modules", "vendor", "dist", "build", "venv", "site-packages", "__pycache__"];

/// What a walk found.
#[derive(Default)]
pub(super) struct Walked {
    pub(super) files: Vec<(PathBuf, Found)>,
    /// The files and folders that could not be read.
    pub(super) failures: Vec<String>,
}

/// Searches the source files under `folder`, until `stop` is raised.
/// Links are not followed, so it stays under `folder`.
pub(super) fn walk(
    folder: &Path,
    exclude: Vec<String>,
    search: &Search,
    stop: &StopFlag,
) -> Result<Walked, Stopped> {
    let is_excluded = move |entry: &DirEntry| {
        let excludes = |name: &str| entry.path().ends_with(name);
        SKIPPED_FOLDERS.into_iter().any(excludes) || exclude.iter().any(|name| excludes(name))
    };
    // Only when it requires git does the walker leave out the ignore files above a repository.
    let is_in_repository = folder.ancestors().any(|above| above.join(".git").exists());
    let walker = WalkBuilder::new(folder)
        .require_git(is_in_repository)
        .filter_entry(move |entry| match entry.file_type() {
            Some(kind) if kind.is_dir() => !is_excluded(entry),
            _ => is_source(entry.path()),
        })
        .build_parallel();

    let (sender, receiver) = mpsc::channel();
    walker.run(|| {
        let sender = sender.clone();
        // Each thread has its own search, so that none waits for another's caches.
        let search = search.clone();
        let mut bytes = Vec::new();
        Box::new(move |entry| {
            let outcome = match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    match scan(entry.path(), &search, &mut bytes) {
                        Ok(found) if found.callers.is_empty() => None,
                        Ok(found) => Some(Ok((entry.into_path(), found))),
                        Err(cause) => Some(Err(format!("{}: {cause}", entry.path().display()))),
                    }
                }
                Ok(_) => None,
                Err(cause) => Some(Err(cause.to_string())),
            };
            if let Some(outcome) = outcome
                && sender.send(outcome).is_err()
            {
                return WalkState::Quit;
            }
            if stop.is_raised() { WalkState::Quit } else { WalkState::Continue }
        })
    });
    drop(sender);
    stop.check()?;

    let mut walked = Walked::default();
    for outcome in receiver {
        match outcome {
            Ok(file) => walked.files.push(file),
            Err(failure) => walked.failures.push(failure),
        }
    }
    Ok(walked)
}

fn scan(path: &Path, search: &Search, bytes: &mut Vec<u8>) -> io::Result<Found> {
    bytes.clear();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes")));
    }
    Ok(search.scan(&encoding_rs::UTF_8.decode(bytes).0))
}

fn is_source(path: &Path) -> bool {
    let is_minified =
        path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(b".min"));
    let extension = path.extension().unwrap_or_default();
    !is_minified && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
