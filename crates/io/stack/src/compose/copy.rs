//! The run's copy of the code that its containers mount and may write.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use crate::{Result, StackError};

const MAX_GIBIBYTES: u64 = 4;
/// Files by which the folders of PostgreSQL, MySQL and MongoDB are known.
const DATABASE_FILES: [&str; 3] = ["PG_VERSION", "ibdata1", "WiredTiger"];
/// Folders to which editors and tools write all day.
const LITTER_FOLDERS: [&str; 8] = [
    ".cache",
    ".idea",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".vite",
    ".vscode",
    "__pycache__",
];

/// The size and the time of each original when it was copied, by its path from the top of the code.
type Stamps = BTreeMap<String, (u64, i64, i64)>;

type Originals = Vec<(PathBuf, Metadata)>;

/// A folder that mirrors the mounted parts of the code.
#[derive(Debug, Clone)]
pub(crate) struct CodeCopy {
    pub(crate) code: PathBuf,
    pub(crate) folder: PathBuf,
    /// The state folder, which is never copied.
    pub(crate) state: PathBuf,
}

impl CodeCopy {
    /// Copies what has changed under `mounted`. What the containers have written stays, unless its
    /// original has changed too. Returns whether any that a service may read is new, changed or gone.
    pub(crate) async fn update(&self, mounted: &BTreeSet<PathBuf>) -> Result<bool> {
        if mounted.is_empty() {
            return Ok(false);
        }
        let copy = self.clone();
        let mounted = mounted.clone();
        tokio::task::spawn_blocking(move || copy.update_now(&mounted)).await?
    }

    /// Removes the copy, with all that the containers have written in it.
    pub(crate) fn remove(&self) -> Result<()> {
        let _ = fs::remove_file(self.stamps_file());
        if self.folder.exists() && fs::remove_dir_all(&self.folder).is_err() {
            // A container may have left files that only root can remove. The next run must not see them.
            let aside =
                self.folder.with_extension(format!("old-{}", uuid::Uuid::new_v4().simple()));
            fs::rename(&self.folder, aside).map_err(StackError::file(&self.folder))?;
        }
        Ok(())
    }

    fn stamps_file(&self) -> PathBuf {
        self.folder.with_extension("json")
    }

    fn update_now(&self, mounted: &BTreeSet<PathBuf>) -> Result<bool> {
        let stamps_file = self.stamps_file();
        let stored = fs::read(&stamps_file).unwrap_or_default();
        let mut before: Stamps = serde_json::from_slice(&stored).unwrap_or_default();
        let mut stamps = Stamps::new();
        for (source, originals) in self.survey(mounted)? {
            self.copy_tree(source, originals, &before, &mut stamps)?;
        }

        let mut has_changed =
            stamps.iter().any(|(path, stamp)| before.get(path) != Some(stamp) && !is_litter(path));
        before.retain(|path, _| !stamps.contains_key(path));
        for (path, stamp) in before {
            if mounted.iter().any(|source| self.code.join(&path).starts_with(source)) {
                has_changed |= !is_litter(&path);
                self.remove_file(&self.folder.join(path));
            } else {
                stamps.insert(path, stamp);
            }
        }
        let write = || fs::write(&stamps_file, serde_json::to_vec(&stamps)?);
        write().map_err(StackError::file(&stamps_file))?;
        Ok(has_changed)
    }

    /// What each mount holds. That is known first, so that nothing is copied if all is too much.
    fn survey<'m>(&self, mounted: &'m BTreeSet<PathBuf>) -> Result<Vec<(&'m Path, Originals)>> {
        let mut surveyed = Vec::new();
        // One mount may lie inside another.
        let mut counted = HashSet::new();
        let mut bytes = 0;
        for source in mounted {
            let mut originals = Originals::new();
            for original in self.originals(source) {
                let found = if original == *source {
                    original.metadata()
                } else {
                    original.symlink_metadata()
                };
                let Ok(metadata) = found else { continue };
                if counted.insert(original.clone()) {
                    bytes += metadata.len();
                }
                if bytes > MAX_GIBIBYTES << 30 {
                    let path = source.clone();
                    return Err(StackError::LargeMount { path, gibibytes: MAX_GIBIBYTES });
                }
                originals.push((original, metadata));
            }
            surveyed.push((source.as_path(), originals));
        }
        Ok(surveyed)
    }

    fn copy_tree(
        &self,
        source: &Path,
        originals: Originals,
        before: &Stamps,
        stamps: &mut Stamps,
    ) -> Result<()> {
        let top = source.strip_prefix(&self.code).unwrap_or(source);
        // Docker would make a missing folder, and so the copy has one.
        let last_folder = if source.is_file() { top.parent().unwrap_or(top) } else { top };
        for folder in Vec::from_iter(last_folder.ancestors()).into_iter().rev() {
            let folder = self.folder.join(folder);
            make_folder(&folder).map_err(StackError::file(&folder))?;
        }

        for (original, metadata) in originals {
            let Ok(relative) = original.strip_prefix(&self.code) else { continue };
            let copy = self.folder.join(relative);
            if metadata.is_dir() {
                copy_folder(&copy, &metadata).map_err(StackError::file(&copy))?;
                continue;
            }
            let name = relative.to_string_lossy().into_owned();
            let stamp = (metadata.len(), metadata.ctime(), metadata.ctime_nsec());
            let is_current = stamps.get(&name).or(before.get(&name)) == Some(&stamp);
            // Docker would follow a link that a container has put in the place of a mounted file.
            if !is_current
                || (original == source && !copy.symlink_metadata().is_ok_and(|copy| copy.is_file()))
            {
                copy_file(&original, &copy, &metadata).map_err(StackError::file(&copy))?;
            }
            stamps.insert(name, stamp);
        }
        Ok(())
    }

    /// All at or under `source`, each folder before what is in it, without git's files, qarail's or
    /// those of a database server.
    fn originals(&self, source: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let state = self.state.clone();
        let mut walk = ignore::WalkBuilder::new(source);
        walk.standard_filters(false).filter_entry(move |entry| {
            let is_private = [".git", ".qarail", ".qarail-worktrees"]
                .iter()
                .any(|name| entry.file_name() == *name);
            let is_database = entry.file_type().is_some_and(|kind| kind.is_dir())
                && DATABASE_FILES.iter().any(|name| entry.path().join(name).exists());
            !is_private && !is_database && entry.path() != state
        });
        walk.build().flatten().map(ignore::DirEntry::into_path)
    }

    /// A container may have replaced a folder on the way with a link to one of the person's.
    fn remove_file(&self, file: &Path) {
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != self.folder);
        if !folders.any(Path::is_symlink) {
            let _ = fs::remove_file(file);
        }
    }
}

/// Whether the file at `path` is a log, or an editor's or a tool's own, which is worth no restart.
fn is_litter(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension == "log")
        || path.split('/').any(|part| LITTER_FOLDERS.contains(&part))
}

/// Makes `folder` a real one. Whatever else a container has put there could lead out of the copy.
fn make_folder(folder: &Path) -> io::Result<()> {
    if folder.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
        fs::remove_file(folder)?;
    }
    fs::create_dir_all(folder)
}

fn copy_folder(copy: &Path, original: &Metadata) -> io::Result<()> {
    make_folder(copy)?;
    // Both fail where a container has taken the folder over, and then it is as that wants it.
    let _ = fs::set_permissions(copy, Permissions::from_mode(original.mode() | 0o700));
    let _ = lchown(copy, Some(original.uid()), Some(original.gid()));
    Ok(())
}

fn copy_file(original: &Path, copy: &Path, metadata: &Metadata) -> io::Result<()> {
    match copy.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(copy)?,
        Ok(_) => fs::remove_file(copy)?,
        Err(_) => {}
    }
    if metadata.is_symlink() {
        return symlink(original.read_link()?, copy);
    }
    // Sockets and pipes are left out, and so is what this user may not read.
    if !metadata.is_file() {
        return Ok(());
    }
    let Ok(mut from) = fs::File::open(original) else { return Ok(()) };
    let mut to = fs::File::create_new(copy)?;
    io::copy(&mut from, &mut to)?;
    to.set_permissions(metadata.permissions())?;
    // Only root can keep the owner, and any other user's files are their own already.
    let _ = lchown(copy, Some(metadata.uid()), Some(metadata.gid()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copy_in(top: &Path) -> CodeCopy {
        CodeCopy { code: top.join("code"), folder: top.join("copy"), state: top.join("code/state") }
    }

    #[test]
    fn it_follows_the_code_keeps_what_containers_wrote_and_never_writes_through_a_link() {
        let top = tempfile::tempdir().unwrap();
        let copy = copy_in(top.path());
        let code = &copy.code;
        for name in ["api/main.py", "api/old.py", "app.db", ".git/config", "state/qarail.db"] {
            qarail_exec::write_atomically(&code.join(name), b"first").unwrap();
        }
        let mounted = BTreeSet::from([code.clone()]);
        copy.update_now(&mounted).unwrap();
        assert!(!copy.folder.join(".git").exists() && !copy.folder.join("state").exists());

        let theirs = top.path().join("theirs");
        qarail_exec::write_atomically(&theirs.join("old.py"), b"theirs").unwrap();
        fs::write(copy.folder.join("app.db"), "migrated").unwrap();
        fs::remove_dir_all(copy.folder.join("api")).unwrap();
        symlink(&theirs, copy.folder.join("api")).unwrap();
        fs::write(code.join("api/main.py"), "second").unwrap();
        fs::remove_file(code.join("api/old.py")).unwrap();
        copy.update_now(&mounted).unwrap();

        let read = |path: PathBuf| fs::read_to_string(path).unwrap();
        assert_eq!(read(copy.folder.join("api/main.py")), "second");
        assert_eq!(
            [read(copy.folder.join("app.db")), read(code.join("app.db"))],
            ["migrated", "first"]
        );
        assert_eq!(theirs.read_dir().unwrap().count(), 1);
        assert_eq!(read(theirs.join("old.py")), "theirs");
    }

    #[test]
    fn a_log_or_a_cache_is_no_change_of_the_code() {
        let top = tempfile::tempdir().unwrap();
        let copy = copy_in(top.path());
        let mounted = BTreeSet::from([copy.code.clone()]);
        for (name, is_change) in [("dev.log", false), (".idea/a.xml", false), ("local.py", true)] {
            qarail_exec::write_atomically(&copy.code.join(name), b"").unwrap();
            assert_eq!(copy.update_now(&mounted).unwrap(), is_change, "{name}");
        }
    }

    #[test]
    fn mounts_that_are_too_large_together_are_refused_before_any_is_copied() {
        let top = tempfile::tempdir().unwrap();
        let copy = copy_in(top.path());
        let code = &copy.code;
        for name in ["a", "b"] {
            fs::create_dir_all(code.join(name)).unwrap();
            fs::File::create(code.join(name).join("sparse")).unwrap().set_len(3 << 30).unwrap();
        }
        let nested = BTreeSet::from([code.join("a"), code.join("a/sparse")]);
        assert!(copy.survey(&nested).is_ok());

        let refusal = copy.update_now(&BTreeSet::from([code.join("a"), code.join("b")]));
        assert!(matches!(refusal, Err(StackError::LargeMount { .. })));
        assert!(!copy.folder.exists());
    }
}
