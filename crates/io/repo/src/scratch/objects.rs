//! A git folder of qarail's own, which reads the repository's objects and stores any new ones.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use qarail_policy::git::CommitId;

use super::source::read_only;
use super::{Entry, Files, Kind, Source, records};
use crate::program::{Git, said};
use crate::{RepoError, Result};

/// Installed dependencies and caches are no part of a change, even where nothing ignores them.
const NEVER_ADDED: [&str; 7] =
    ["node_modules", ".venv", "venv", "__pycache__", ".pytest_cache", ".qarail", "*.egg-info"];

/// Submodules inside submodules are followed this deep.
const MAX_NESTING: usize = 8;

/// The content of every version that is in use.
#[derive(Debug)]
pub struct Objects {
    source: Source,
    folder: PathBuf,
}

impl Objects {
    /// Makes the git folder at `folder`.
    pub async fn create(source: &Source, folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(folder.join("new")).map_err(RepoError::io(&folder))?;
        let objects = Self { source: source.clone(), folder };
        let format = format!("--object-format={}", source.object_format);
        objects.git("init").args(["--quiet", "--bare", "--template=", &format]).run().await?;
        objects.add_alternate(&source.common_dir().join("objects"))?;
        objects.add_alternate(&objects.folder.join("new"))?;
        Ok(objects)
    }

    /// The files of `commit`, with those of its submodules.
    pub async fn files_of(&self, commit: &CommitId) -> Result<Files> {
        let mut files = Files::new();
        self.list(commit.as_str(), b"", &mut files).await?;
        self.open_submodules(files).await
    }

    /// The files of the working tree as they are now, but for those that git ignores. What
    /// `base` ignores stays ignored, or an edit of `.gitignore` would hand the tests `.env`.
    pub async fn working_files(&self, base: &Files) -> Result<Files> {
        let index = self.folder.join("working-index");
        copy_index(&self.source.git_dir.join("index"), &index).map_err(RepoError::io(&index))?;
        // The user's filters apply, as in a commit. Git LFS would store what it filters in `.git`.
        let storage = format!("lfs.storage={}", self.folder.join("lfs").display());
        let git =
            |name| read_only(name, self.source.root(), &[&storage]).env("GIT_INDEX_FILE", &index);

        let mut paths = git("ls-files").args(["-z", "--modified"]).bytes().await?;
        let excludes = NEVER_ADDED.map(|name| format!("--exclude={name}"));
        let list_untracked = git("ls-files").args(["-z", "--others", "--exclude-standard"]);
        let untracked = list_untracked.args(excludes).bytes().await?;
        let ignored = self.ignored_by(base, &untracked).await?;
        for path in records(&untracked) {
            let is_other_repository = path.ends_with(b"/");
            if !is_other_repository && !ignored.contains(path) {
                paths.extend_from_slice(path);
                paths.push(0);
            }
        }

        // This must not see the repository's objects, since git touches any that it would have written.
        let update = git("update-index").env("GIT_OBJECT_DIRECTORY", self.folder.join("new"));
        update.args(["--add", "--remove", "--replace", "-z", "--stdin"]).input(paths).run().await?;

        let listing = git("ls-files").args(["-z", "--stage"]).bytes().await?;
        self.open_submodules(indexed_files(&listing)).await
    }

    /// Those of `paths` that the `.gitignore` files of `version` ignore.
    async fn ignored_by(&self, version: &Files, paths: &[u8]) -> Result<HashSet<Vec<u8>>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let tree = self.folder.join("ignore-files");
        fs::create_dir_all(&tree).map_err(RepoError::io(&tree))?;
        let mut entries = Vec::new();
        for (path, entry) in version.iter().filter(|(path, _)| path.ends_with(b".gitignore")) {
            entries.extend(entry.index_record(path));
        }
        let git = |name| {
            let git = self.git(name).env("GIT_WORK_TREE", &tree);
            git.env("GIT_INDEX_FILE", self.folder.join("ignore-index"))
        };
        git("update-index").args(["-z", "--index-info"]).input(entries).run().await?;
        git("checkout-index").arg("--all").run().await?;

        // Without the dot, a path that starts with a colon would be read as a pattern.
        let paths: Vec<u8> =
            records(paths).flat_map(|path| [b"./", path, b"\0"].concat()).collect();
        let check = git("check-ignore").args(["--no-index", "-z", "--stdin"]).input(paths);
        let output = check.output().await?;
        // Status 1 says that none of them is ignored.
        if output.status.code().is_none_or(|code| code > 1) || output.stdout.truncated {
            return Err(RepoError::Git { command: "check-ignore", said: said(&output) });
        }
        let ignored = records(&output.stdout.bytes).filter_map(|path| path.strip_prefix(b"./"));
        Ok(ignored.map(<[u8]>::to_vec).collect())
    }

    /// The content of each of `entries`.
    pub async fn read(&self, entries: &[&Entry]) -> Result<Vec<Vec<u8>>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let ids: String = entries.iter().map(|entry| format!("{}\n", entry.id)).collect();
        let output = self.git("cat-file").arg("--batch").input(ids).bytes().await?;
        let mut rest = &output[..];
        let mut contents = Vec::new();
        for entry in entries {
            let (content, after) =
                split_object(rest).ok_or_else(|| RepoError::MissingObject(entry.id.clone()))?;
            contents.push(content.to_vec());
            rest = after;
        }
        Ok(contents)
    }

    /// Stores `content`, and returns its id.
    pub async fn write(&self, content: Vec<u8>) -> Result<String> {
        let git = self.git("hash-object").env("GIT_OBJECT_DIRECTORY", self.folder.join("new"));
        git.args(["-w", "--stdin", "--no-filters"]).input(content).run().await
    }

    /// The folders in which Git LFS may have the content of a file.
    pub(super) fn large_file_stores(&self) -> [PathBuf; 2] {
        [self.source.common_dir().join("lfs/objects"), self.folder.join("lfs/objects")]
    }

    /// `git NAME` on this folder, with none of the user's settings: no filter, and no change of
    /// line endings that the repository's own attributes do not ask for.
    pub(super) fn git(&self, name: &'static str) -> Git {
        read_only(name, &self.folder, &["core.attributesFile=/dev/null"])
            .env("GIT_DIR", &self.folder)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }

    /// Lets git read the objects in the folder `objects` as if they were its own.
    fn add_alternate(&self, objects: &Path) -> Result<()> {
        let path = self.folder.join("objects/info/alternates");
        let line = [objects.as_os_str().as_bytes(), b"\n"].concat();
        let mut file =
            File::options().create(true).append(true).open(&path).map_err(RepoError::io(&path))?;
        file.write_all(&line).map_err(RepoError::io(path))
    }

    async fn list(&self, commit: &str, prefix: &[u8], files: &mut Files) -> Result<()> {
        for record in records(&self.git("ls-tree").args(["-r", "-z", commit]).bytes().await?) {
            if let Some((path, [mode, _type, id])) = split_record(record) {
                let entry = Entry { kind: Kind::from_mode(mode), id: id.to_owned() };
                files.insert([prefix, path].concat(), entry);
            }
        }
        Ok(())
    }

    /// Puts the files of each submodule in its place, where the user has its commit.
    async fn open_submodules(&self, mut files: Files) -> Result<Files> {
        let mut tried = Vec::new();
        for _ in 0..MAX_NESTING {
            let mut submodules = Vec::new();
            for (path, entry) in &files {
                if entry.kind == Kind::MissingSubmodule && !tried.contains(path) {
                    submodules.push((path.clone(), entry.id.clone()));
                }
            }
            for (path, commit) in submodules {
                self.add_submodule_objects(Path::new(OsStr::from_bytes(&path))).await?;
                let has_commit = self.git("cat-file").args(["-e", &commit]).output().await?;
                if has_commit.status.success() {
                    files.remove(&path);
                    self.list(&commit, &[&path[..], b"/"].concat(), &mut files).await?;
                }
                tried.push(path);
            }
        }
        Ok(files)
    }

    async fn add_submodule_objects(&self, path: &Path) -> Result<()> {
        for checkout in self.source.checkouts().await? {
            let folder = checkout.join(path);
            if folder.join(".git").exists()
                && let Ok(submodule) = Source::around(&folder).await
            {
                self.add_alternate(&submodule.common_dir().join("objects"))?;
            }
        }
        Ok(())
    }
}

/// Git compares files with the time of the index to notice a change in the same second, so the
/// copy keeps that time.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(original) = fs::metadata(from) else { return Ok(()) };
    let mut copy = File::create(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.set_modified(original.modified()?)
}

/// The files in what `git ls-files -z --stage` printed.
pub(super) fn indexed_files(listing: &[u8]) -> Files {
    let mut files = Files::new();
    for record in records(listing) {
        if let Some((path, [mode, id, _stage])) = split_record(record) {
            files.insert(path.to_vec(), Entry { kind: Kind::from_mode(mode), id: id.to_owned() });
        }
    }
    files
}

/// The path and the three fields before it, in a record of `ls-tree` or `ls-files --stage`.
fn split_record(record: &[u8]) -> Option<(&[u8], [&str; 3])> {
    let (fields, path) = record.split_once_str("\t")?;
    let mut fields = fields.to_str().ok()?.split(' ');
    Some((path, [fields.next()?, fields.next()?, fields.next()?]))
}

/// The first object that `cat-file --batch` printed, and what follows it.
fn split_object(output: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header, rest) = output.split_once_str("\n")?;
    let size = header.to_str().ok()?.rsplit(' ').next()?.parse().ok()?;
    let (content, rest) = rest.split_at_checked(size)?;
    Some((content, rest.get(1..)?))
}
