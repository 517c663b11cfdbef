//! Reads from git the two versions of the repository that a proof compares, and how they differ.

use std::sync::Arc;

use qarail_config::Config;
use qarail_policy::git::CommitId;
use qarail_proof::CheckFile;
use qarail_repo::scratch::{Entry, Files, Kind, Objects, Source};
use qarail_runners::Project;

use crate::{Result, Revisions, settings};

/// The files of a commit, or of the working tree.
#[derive(Debug)]
pub(crate) struct Version {
    /// For the working tree, the commit that is checked out.
    pub(crate) commit: CommitId,
    pub(crate) files: Arc<Files>,
    /// The files of HTTP checks. They are not among `files`, since no test or build needs them.
    pub(crate) checks: Files,
    pub(crate) project: Project,
}

impl Version {
    async fn new(objects: &Objects, commit: CommitId, mut files: Files) -> Result<Self> {
        let checks = files.extract_if(.., |path, _| CheckFile::is_at(&text_of(path))).collect();
        let mut project = Project::new(files.keys().map(|path| text_of(path)));
        let mut paths = project.files_to_read();
        paths.retain(|path| regular_file(&files, path.as_bytes()).is_some());
        let entries: Vec<&Entry> = paths.iter().map(|path| &files[path.as_bytes()]).collect();
        for (path, content) in paths.iter().zip(objects.read(&entries).await?) {
            project.supply(path.clone(), &content);
        }
        Ok(Self { commit, files: Arc::new(files), checks, project })
    }

    pub(crate) fn missing_submodule(&self) -> Option<String> {
        let (path, _) =
            self.files.iter().find(|(_, entry)| entry.kind == Kind::MissingSubmodule)?;
        Some(text_of(path))
    }
}

/// The old and the new version.
#[derive(Debug)]
pub(crate) struct Versions {
    pub(crate) base: Version,
    pub(crate) head: Version,
    /// Whether the new one has changes that are not committed.
    pub(crate) is_uncommitted: bool,
    /// The paths at which the two differ.
    pub(crate) changed: Vec<Vec<u8>>,
}

impl Versions {
    pub(crate) async fn of(
        revisions: &Revisions,
        source: &Source,
        objects: &Objects,
        operators_config: Option<&Config>,
    ) -> Result<Self> {
        let (base, head) = match revisions {
            Revisions::Commit(revision) => {
                let head = source.commit(revision).await?;
                (source.first_parent(&head).await?, head)
            }
            Revisions::Range { base, head } => {
                let tips = [source.commit(base).await?];
                let head = source.commit(head).await?;
                (source.merge_base(&head, &tips).await?, head)
            }
            Revisions::Uncommitted => {
                let head = source.commit("HEAD").await?;
                (head.clone(), head)
            }
            Revisions::WorkingTree => {
                let head = source.commit("HEAD").await?;
                let tips = default_tips(source, objects, operators_config).await?;
                (source.merge_base(&head, &tips).await?, head)
            }
        };

        let base_files = objects.files_of(&base).await?;
        let mut head_files = objects.files_of(&head).await?;
        let mut is_uncommitted = false;
        if matches!(revisions, Revisions::WorkingTree | Revisions::Uncommitted) {
            let working_files = objects.working_files(&base_files).await?;
            is_uncommitted = working_files != head_files;
            head_files = working_files;
        }
        let base = Version::new(objects, base, base_files).await?;
        let head = Version::new(objects, head, head_files).await?;
        let changed = changed_between(&base.files, &head.files);
        Ok(Self { base, head, is_uncommitted, changed })
    }

    /// Whether either version has a file at `path`, or below it.
    pub(crate) fn tracks(&self, path: &str) -> bool {
        self.base.project.has_any_at(path) || self.head.project.has_any_at(path)
    }

    pub(crate) fn changed_paths(&self) -> impl Iterator<Item = String> {
        self.changed.iter().map(|path| text_of(path))
    }

    /// The old and the new content of each changed file that `is_wanted`.
    pub(crate) async fn read_changed(
        &self,
        objects: &Objects,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<ChangedFile>> {
        let paths: Vec<&Vec<u8>> =
            self.changed.iter().filter(|path| is_wanted(&text_of(path))).collect();
        let mut entries = Vec::new();
        for path in &paths {
            for version in [&self.base, &self.head] {
                if let Some(entry) = regular_file(&version.files, path) {
                    entries.push(entry);
                }
            }
        }

        // One call of git reads them all, in the order of `entries`.
        let mut contents = objects.read(&entries).await?.into_iter();
        let mut next_content = |version: &Version, path: &[u8]| {
            regular_file(&version.files, path)?;
            contents.next()
        };
        let mut files = Vec::new();
        for path in paths {
            let old = next_content(&self.base, path);
            let new = next_content(&self.head, path);
            files.push(ChangedFile { git_path: path.clone(), path: text_of(path), old, new });
        }
        Ok(files)
    }
}

/// A file that differs. A side that lacks it, or has a link in its place, has no content.
#[derive(Debug)]
pub(crate) struct ChangedFile {
    /// The path's own bytes, which may not be UTF-8.
    pub(crate) git_path: Vec<u8>,
    pub(crate) path: String,
    pub(crate) old: Option<Vec<u8>>,
    pub(crate) new: Option<Vec<u8>>,
}

/// The paths that `new` deletes, and then those that it adds or alters.
fn changed_between(old: &Files, new: &Files) -> Vec<Vec<u8>> {
    let mut changed: Vec<Vec<u8>> =
        old.keys().filter(|path| !new.contains_key(*path)).cloned().collect();
    for (path, entry) in new {
        if old.get(path) != Some(entry) {
            changed.push(path.clone());
        }
    }
    changed
}

/// The newest commits of the default branch. A change must not choose its own base, so the
/// setting that names that branch is read from the branch which git takes for the default.
async fn default_tips(
    source: &Source,
    objects: &Objects,
    operators_config: Option<&Config>,
) -> Result<Vec<CommitId>> {
    let config = match operators_config {
        Some(config) => config.clone(),
        None => {
            let tips = source.default_tips("origin", None).await?;
            let newest = tips.last().ok_or(qarail_repo::RepoError::NoDefaultBranch)?;
            settings::committed_config(objects, &objects.files_of(newest).await?).await?
        }
    };
    Ok(source.default_tips(&config.vcs.remote, config.target.default_branch.as_deref()).await?)
}

/// The entry at `path`, unless it is a link or a submodule.
pub(crate) fn regular_file<'f>(files: &'f Files, path: &[u8]) -> Option<&'f Entry> {
    files.get(path).filter(|entry| matches!(entry.kind, Kind::File | Kind::Executable))
}

pub(crate) fn text_of(path: &[u8]) -> String {
    String::from_utf8_lossy(path).into_owned()
}
