//! A folder that is switched from one version of the files to another.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::objects::indexed_files;
use super::{Files, Kind, Objects, records};
use crate::program::Git;
use crate::{RepoError, Result};

/// A pointer of Git LFS is smaller than this.
const MAX_POINTER: u64 = 1024;

/// A working tree with no `.git`, so that nothing in it tells one version from another but its files.
#[derive(Debug)]
pub struct Tree {
    objects: Arc<Objects>,
    folder: PathBuf,
    index: PathBuf,
    files: Arc<Files>,
    missing_large_files: Vec<String>,
}

impl Tree {
    /// An empty tree at `folder`. Its index is kept beside it.
    pub fn create(objects: Arc<Objects>, folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(RepoError::io(&folder))?;
        let index = folder.with_extension("index");
        let _ = fs::remove_file(&index);
        Ok(Self { objects, folder, index, files: Arc::default(), missing_large_files: Vec::new() })
    }

    /// The tree that an earlier process left at `folder`, or else an empty one.
    pub async fn open(objects: Arc<Objects>, folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(RepoError::io(&folder))?;
        let index = folder.with_extension("index");
        let mut tree =
            Self { objects, folder, index, files: Arc::default(), missing_large_files: Vec::new() };
        if tree.index.exists() {
            let listing = tree.git("ls-files").args(["-z", "--stage"]).bytes().await?;
            tree.files = Arc::new(indexed_files(&listing));
        }
        Ok(tree)
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The files of Git LFS whose content the user has not fetched.
    pub fn missing_large_files(&self) -> &[String] {
        &self.missing_large_files
    }

    /// Makes the tree hold exactly `files`, and whatever matches the patterns of `kept`. Only the
    /// files that differ are written, so that a compiler rebuilds those and no others.
    pub async fn switch(&mut self, files: &Arc<Files>, kept: &[String]) -> Result<()> {
        let was_empty = self.files.is_empty();
        self.update_index(files).await?;
        if !was_empty {
            // Git never cleans away a `.git`, and tests may have made one.
            let _ = fs::remove_dir_all(self.folder.join(".git"));
            let kept = kept.iter().map(|pattern| format!("--exclude={pattern}"));
            self.git("clean").arg("-ffdxq").args(kept).run().await?;
        }
        self.check_out().await
    }

    /// Makes the tree hold `files`, and keeps all that no version put there, such as a database.
    pub async fn upgrade(&mut self, files: &Arc<Files>) -> Result<()> {
        let top = self.folder.canonicalize().map_err(RepoError::io(&self.folder))?;
        for path in self.files.keys().filter(|path| !files.contains_key(*path)) {
            let file = top.join(OsStr::from_bytes(path));
            // The code that ran here may have put a link in the place of a folder.
            let is_in_tree = file
                .parent()
                .is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder));
            if is_in_tree {
                let _ = fs::remove_file(file);
            }
        }
        self.update_index(files).await?;
        self.check_out().await
    }

    async fn update_index(&mut self, files: &Arc<Files>) -> Result<()> {
        let mut changes = Vec::new();
        for (path, entry) in self.files.iter() {
            if !files.contains_key(path) {
                // Mode 0 takes the path out.
                changes.extend([b"0 ", entry.id.as_bytes(), b"\t", path, b"\0"].concat());
            }
        }
        for (path, entry) in files.iter() {
            if self.files.get(path) != Some(entry) {
                changes.extend(entry.index_record(path));
            }
        }
        if !changes.is_empty() {
            self.git("update-index").args(["-z", "--index-info"]).input(changes).run().await?;
        }
        self.files = Arc::clone(files);
        Ok(())
    }

    async fn check_out(&mut self) -> Result<()> {
        self.git("checkout-index").args(["--all", "--force", "--index"]).run().await?;
        self.fill_in_large_files().await
    }

    /// Replaces each pointer of Git LFS with its content.
    async fn fill_in_large_files(&mut self) -> Result<()> {
        self.missing_large_files.clear();
        if !self.files.keys().any(|path| path.ends_with(b".gitattributes")) {
            return Ok(());
        }
        let listing = self.git("ls-files").args(["-z", ":(attr:filter=lfs)"]).bytes().await?;
        for path in records(&listing) {
            let file = self.folder.join(OsStr::from_bytes(path));
            let is_link = self.files.get(path).is_some_and(|entry| entry.kind == Kind::Link);
            if is_link {
                continue;
            }
            let Some(in_store) = path_in_store(&file) else { continue };
            let stores = self.objects.large_file_stores();
            let content = stores.iter().find_map(|store| File::open(store.join(&in_store)).ok());
            let Some(mut content) = content else {
                self.missing_large_files.push(String::from_utf8_lossy(path).into_owned());
                continue;
            };
            let mut copy = File::create(&file).map_err(RepoError::io(&file))?;
            io::copy(&mut content, &mut copy).map_err(RepoError::io(&file))?;
        }
        Ok(())
    }

    fn git(&self, name: &'static str) -> Git {
        let git = self.objects.git(name);
        git.env("GIT_WORK_TREE", &self.folder).env("GIT_INDEX_FILE", &self.index)
    }
}

/// Where a store of Git LFS keeps the content that the pointer at `file` stands for.
fn path_in_store(file: &Path) -> Option<String> {
    let mut pointer = String::new();
    File::open(file).ok()?.take(MAX_POINTER).read_to_string(&mut pointer).ok()?;
    let id = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    let is_id = id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_id { Some(format!("{}/{}/{id}", &id[..2], &id[2..4])) } else { None }
}
