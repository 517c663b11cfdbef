//! The working tree. Every path from an agent passes through [`Repo::resolve`].

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use qarail_policy::Permit;
use qarail_policy::git::{CommitId, ReadFile, RepoPath, WriteFile};

use crate::content::{MAX_FILE, Version};
use crate::repo::object_id;
use crate::tree::{entry_at, tree_of};
use crate::{Repo, RepoError, Result};

const MAX_PATH: usize = 4096;
const MAX_NAME: usize = 255;
/// gix walks folders by recursion, so a much deeper one could overflow the stack.
const MAX_DEPTH: usize = 128;
const MAX_LINKS: usize = 40;

impl Repo {
    /// The file that `path` leads to once `..` and every link are resolved. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<RepoPath> {
        self.locate(path, true)
    }

    /// Like [`resolve`](Self::resolve), but a link at the very end is the file that is meant.
    pub fn resolve_entry(&self, path: &str) -> Result<RepoPath> {
        self.locate(path, false)
    }

    /// Like [`resolve`](Self::resolve), for a path from the settings. `None` if it lies outside.
    pub fn place(&self, path: &Path) -> Option<RepoPath> {
        self.relative(&follow(&self.root.join(path), true)?)
    }

    fn locate(&self, text: &str, follow_last: bool) -> Result<RepoPath> {
        let bad = |cause| RepoError::BadPath { path: text.chars().take(200).collect(), cause };
        let bytes = RepoPath::unquote(text);
        if bytes.trim_ascii().is_empty() || bytes.contains(&0) {
            return Err(bad("it is blank or holds a NUL"));
        }
        if bytes.len() > MAX_PATH || bytes.split(|&b| b == b'/').any(|name| name.len() > MAX_NAME) {
            return Err(bad("it is too long"));
        }
        let found = follow(&self.root.join(OsStr::from_bytes(&bytes)), follow_last);
        let found = found.ok_or_else(|| bad("its links form a loop"))?;
        let path = self.relative(&found).ok_or_else(|| RepoError::Outside(text.to_owned()))?;
        if path.as_bytes().split(|&b| b == b'/').count() > MAX_DEPTH {
            return Err(bad("its folders are nested too deeply"));
        }
        Ok(path)
    }

    fn relative(&self, absolute: &Path) -> Option<RepoPath> {
        RepoPath::from_bytes(absolute.strip_prefix(&self.root).ok()?.as_os_str().as_bytes()).ok()
    }

    /// The links at the top of the working tree that lead inside it, with their targets.
    pub fn top_links(&self) -> Result<Vec<(RepoPath, RepoPath)>> {
        let entries = fs::read_dir(&self.root).map_err(RepoError::io(&*self.root))?.flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let links = links.map(|entry| entry.path());
        Ok(links.filter_map(|link| self.relative(&link).zip(self.place(&link))).collect())
    }

    /// The bytes of a file in the working tree.
    pub fn read_file(&self, permit: Permit<ReadFile<'_>>) -> Result<Vec<u8>> {
        let path = permit.redeem().path;
        let (file, metadata) = self.entry(&path)?.ok_or_else(|| RepoError::NoFile(path.clone()))?;
        if !metadata.is_file() {
            return Err(RepoError::NotAFile(path));
        }
        if metadata.len() > MAX_FILE {
            return Err(RepoError::TooLarge { path, limit: MAX_FILE });
        }
        fs::read(&file).map_err(RepoError::io(file))
    }

    /// A digest of what is at `path` in the working tree, or `None` if there is no file.
    pub fn digest(&self, path: &RepoPath) -> Result<Option<String>> {
        let Some((file, metadata)) = self.entry(path)? else { return Ok(None) };
        if !metadata.is_file() || metadata.len() > MAX_FILE {
            // No tool writes such a thing, so it only has to differ from every digest.
            return Ok(Some(String::new()));
        }
        Ok(Some(self.digest_of(&fs::read(&file).map_err(RepoError::io(file))?)?))
    }

    /// The [`digest`](Self::digest) of a file that holds `bytes`.
    pub fn digest_of(&self, bytes: &[u8]) -> Result<String> {
        let id = gix::objs::compute_hash(self.git().object_hash(), gix::objs::Kind::Blob, bytes);
        Ok(id.map_err(RepoError::unreadable)?.to_string())
    }

    /// The bytes of a file as `commit` has it.
    pub fn read_committed(
        &self,
        permit: Permit<ReadFile<'_>>,
        commit: &CommitId,
    ) -> Result<Vec<u8>> {
        let path = permit.redeem().path;
        let git = self.git();
        let entry = entry_at(&git, tree_of(&git, object_id(commit)?)?, &path)?;
        let file = entry.filter(|entry| entry.mode.is_blob());
        let file = file.ok_or_else(|| RepoError::NoFile(path.clone()))?;
        Ok(Version::stored(&git, &path, file)?.bytes)
    }

    /// Whether something other than a folder is at `path`.
    pub fn is_file(&self, path: &RepoPath) -> bool {
        matches!(self.entry(path), Ok(Some((_, found))) if !found.is_dir())
    }

    /// Fails unless `path` is a regular file, or nothing is there yet.
    pub fn check_writable(&self, path: &RepoPath) -> Result<()> {
        self.check_not_nested(path)?;
        match self.entry(path)? {
            Some((_, found)) if !found.is_file() => Err(RepoError::NotAFile(path.clone())),
            _ => Ok(()),
        }
    }

    /// Fails unless `path` is a regular file or a link.
    pub fn check_deletable(&self, path: &RepoPath) -> Result<()> {
        self.check_not_nested(path)?;
        match self.entry(path)? {
            Some((_, found)) if found.is_file() || found.is_symlink() => Ok(()),
            Some(_) => Err(RepoError::NotAFile(path.clone())),
            None => Err(RepoError::NoFile(path.clone())),
        }
    }

    /// Fails if `path` lies in a submodule or another repository.
    fn check_not_nested(&self, path: &RepoPath) -> Result<()> {
        let file = self.absolute(path);
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != &*self.root);
        if !path.is_root() && folders.any(|folder| folder.join(".git").exists()) {
            return Err(RepoError::Nested(path.clone()));
        }
        Ok(())
    }

    /// Replaces or deletes a file in one step. It keeps its mode, and its other hard links keep the
    /// old bytes.
    pub async fn write_file(&self, permit: Permit<WriteFile<'_>>) -> Result<()> {
        let WriteFile { path, content, .. } = permit.redeem();
        self.read(move |repo, _| repo.replace_file(&path, content.as_deref())).await
    }

    pub(crate) fn replace_file(&self, path: &RepoPath, content: Option<&[u8]>) -> Result<()> {
        let file = self.absolute(path);
        // A link may have appeared since the path was judged.
        if follow(&file, false).as_ref() != Some(&file) {
            return Err(RepoError::Outside(path.to_string()));
        }
        let written = match content {
            Some(bytes) => qarail_exec::write_atomically(&file, bytes),
            None => fs::remove_file(&file),
        };
        written.map_err(RepoError::io(file))
    }

    fn absolute(&self, path: &RepoPath) -> PathBuf {
        self.root.join(OsStr::from_bytes(path.as_bytes()))
    }

    /// What is at `path` as git sees it: a file below a link is not there.
    pub(crate) fn entry(&self, path: &RepoPath) -> Result<Option<(PathBuf, fs::Metadata)>> {
        let file = self.absolute(path);
        if follow(&file, false).as_ref() != Some(&file) {
            return Ok(None);
        }
        match fs::symlink_metadata(&file) {
            Ok(metadata) => Ok(Some((file, metadata))),
            Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(None)
            }
            Err(cause) => Err(RepoError::Io { path: file, cause }),
        }
    }
}

pub(crate) fn is_executable(file: &fs::Metadata) -> bool {
    file.permissions().mode() & 0o100 != 0
}

/// Resolves an absolute path as the system would, except that it may lead to nothing yet.
fn follow(path: &Path, follow_last: bool) -> Option<PathBuf> {
    let mut done = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut components = rest.components();
        let Some(next) = components.next() else { return Some(done) };
        let mut remainder = components.as_path().to_owned();
        match next {
            Component::CurDir => {}
            Component::ParentDir => {
                done.pop();
            }
            next => {
                done.push(next);
                let is_last = remainder.as_os_str().is_empty();
                if (follow_last || !is_last)
                    && let Ok(target) = fs::read_link(&done)
                {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    done.pop();
                    remainder = target.join(remainder);
                }
            }
        }
        rest = remainder;
    }
}
