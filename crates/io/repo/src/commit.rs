//! Committing. Files are staged in a private index and read back from the tree that git wrote, so
//! the rules see exactly what the commit will hold, and a person's staged work stays out of it.

use std::path::PathBuf;
use std::time::Duration;

use gix::ObjectId;
use qarail_policy::git::{Commit, CommitId, FileChange, RepoPath};
use qarail_policy::{AgentName, Permit};
use tempfile::TempDir;

use crate::history::{AddedText, own_changes};
use crate::program::Git;
use crate::repo::{commit_id, object_id};
use crate::tree::tree_of;
use crate::{Repo, RepoError, Result};

/// A tree that is ready to be committed on top of its parent.
#[derive(Debug)]
pub struct Snapshot {
    parent: CommitId,
    /// The second parent, if the commit ends a merge.
    merged: Option<CommitId>,
    tree: ObjectId,
    scratch: TempDir,
    /// The files that were staged from the working tree.
    paths: Vec<RepoPath>,
    generated: Vec<GeneratedFile>,
}

/// A file that qarail itself puts into a commit, or takes out. The working tree follows only once the
/// commit is made.
#[derive(Debug, Clone)]
pub struct GeneratedFile {
    /// Where it goes. The working tree must have no change there.
    pub path: RepoPath,
    /// Its bytes, or `None` to remove it.
    pub content: Option<Vec<u8>>,
}

impl Snapshot {
    fn parents(&self) -> impl Iterator<Item = &CommitId> {
        std::iter::once(&self.parent).chain(&self.merged)
    }

    fn index(&self) -> PathBuf {
        self.scratch.path().join("index")
    }
}

/// What is ready to be judged, and then committed.
#[derive(Debug)]
pub struct Staged {
    /// The tree that the commit would have.
    pub snapshot: Snapshot,
    /// What that tree holds that no parent does.
    pub changes: Vec<FileChange>,
}

/// A permitted commit that no branch holds yet.
#[derive(Debug)]
#[must_use]
pub struct NewCommit {
    id: CommitId,
    branch: String,
    subject: String,
    snapshot: Snapshot,
}

impl NewCommit {
    /// The hash of the commit, which is already in the object database.
    pub fn id(&self) -> &CommitId {
        &self.id
    }
}

impl Repo {
    /// Stages `paths` as they are in the working tree, and the `generated` files, on top of `parent`.
    /// During a merge, they go on top of what git has merged.
    pub async fn stage(
        &self,
        parent: &CommitId,
        paths: &[RepoPath],
        generated: Vec<GeneratedFile>,
    ) -> Result<Staged> {
        self.wait_for_index().await?;
        let snapshot = Snapshot {
            parent: parent.clone(),
            merged: self.merge_head(),
            tree: tree_of(&self.git(), object_id(parent)?)?,
            scratch: tempfile::tempdir().map_err(RepoError::io(std::env::temp_dir()))?,
            paths: paths.to_vec(),
            generated,
        };
        if snapshot.merged.is_some() {
            let index = self.git().index_path();
            std::fs::copy(&index, snapshot.index()).map_err(RepoError::io(index))?;
        } else {
            self.on_index("read-tree", &snapshot).arg(parent.as_str()).run().await?;
        }
        for file in &snapshot.generated {
            self.stage_generated(&snapshot, file).await?;
        }

        // Git will not look at a path below a link, not even to find that it is gone.
        let (present, gone): (Vec<_>, Vec<_>) =
            paths.iter().partition(|path| !matches!(self.entry(path), Ok(None)));
        self.update_index(&snapshot, &["--force-remove"], gone).await?;
        self.update_index(&snapshot, &["--add", "--remove", "--replace"], present).await?;
        self.write_tree(snapshot).await
    }

    async fn stage_generated(&self, snapshot: &Snapshot, file: &GeneratedFile) -> Result<()> {
        let Some(content) = &file.content else {
            return self.update_index(snapshot, &["--force-remove"], vec![&file.path]).await;
        };
        let id =
            self.program("hash-object").args(["-w", "--stdin"]).input(&content[..]).run().await?;
        let entry = format!("100644,{id},{}", file.path);
        self.on_index("update-index", snapshot)
            .args(["--add", "--cacheinfo", &entry])
            .run()
            .await?;
        Ok(())
    }

    async fn update_index(
        &self,
        snapshot: &Snapshot,
        flags: &[&str],
        paths: Vec<&RepoPath>,
    ) -> Result<()> {
        if !paths.is_empty() {
            let update = self.on_index("update-index", snapshot).args(flags);
            update.args(["-z", "--stdin"]).input(nul_separated(paths)).run().await?;
        }
        Ok(())
    }

    /// Whether [`run_commit_hooks`](Self::run_commit_hooks) has anything to run.
    pub fn has_commit_hooks(&self) -> bool {
        ["pre-commit", "prepare-commit-msg", "commit-msg"].iter().any(|hook| self.runs_hook(hook))
    }

    /// Runs the hooks that come before a commit. They may change the files and the message, so
    /// this spends the permit. It returns both, to be judged again.
    pub async fn run_commit_hooks(
        &self,
        permit: Permit<Commit<'_, Snapshot>>,
    ) -> Result<(Staged, String)> {
        let Commit { snapshot, message, .. } = permit.redeem();
        let file = snapshot.scratch.path().join("COMMIT_EDITMSG");
        std::fs::write(&file, format!("{message}\n")).map_err(RepoError::io(&file))?;
        for (hook, args) in [
            ("pre-commit", &[][..]),
            ("prepare-commit-msg", &[file.as_os_str(), "message".as_ref()]),
            ("commit-msg", &[file.as_os_str()]),
        ] {
            self.run_hook(hook, args, |git| git.env("GIT_INDEX_FILE", snapshot.index())).await?;
        }
        let message = std::fs::read(&file).map_err(RepoError::io(&file))?;
        let staged = self.write_tree(snapshot).await?;
        Ok((staged, String::from_utf8_lossy(&message).trim().to_owned()))
    }

    /// Writes the commit, signed if git's config says so.
    pub async fn commit(
        &self,
        permit: Permit<Commit<'_, Snapshot>>,
        agent: &AgentName,
    ) -> Result<NewCommit> {
        let Commit { branch, mut snapshot, message, changes, .. } = permit.redeem();
        let id = self.write_commit(&snapshot, &message, agent).await?;
        // A hook may have staged more.
        snapshot.paths.extend(changes.into_iter().map(|change| change.path));
        Ok(NewCommit {
            id,
            branch: branch.to_owned(),
            subject: message.lines().next().unwrap_or_default().to_owned(),
            snapshot,
        })
    }

    /// Moves the commit's branch to it, unless that has moved meanwhile.
    pub async fn advance(&self, commit: NewCommit) -> Result<CommitId> {
        let NewCommit { id: commit, branch, subject, snapshot } = commit;
        let Snapshot { parent, merged, paths, generated, .. } = snapshot;
        // The index comes first: should the branch then fail to move, the files are merely staged.
        self.wait_for_index().await?;
        if !paths.is_empty() {
            self.program("reset")
                .env("GIT_LITERAL_PATHSPECS", "1")
                .args(["--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", commit.as_str()])
                .input(nul_separated(&paths))
                .run()
                .await?;
        }
        for GeneratedFile { path, content } in generated {
            self.replace_file(&path, content.as_deref())?;
        }
        let reason = format!("commit: {subject}");
        self.program("update-ref")
            .args(["--no-deref", "-m", &reason])
            .args([&format!("refs/heads/{branch}"), commit.as_str(), parent.as_str()])
            .run()
            .await?;
        // The commit is made, so nothing that fails from here on may say otherwise.
        if merged.is_some() {
            let _ = self.program("merge").arg("--quit").run().await;
        }
        let _ = self.run_hook("post-commit", &[], |git| git).await;
        Ok(commit)
    }

    async fn write_commit(
        &self,
        snapshot: &Snapshot,
        message: &str,
        agent: &AgentName,
    ) -> Result<CommitId> {
        let mut identity = Vec::new();
        let signs = {
            let git = self.git();
            let config = git.config_snapshot();
            if config.string("user.name").is_none() {
                identity.push(format!("user.name=qarail {agent}"));
            }
            if config.string("user.email").is_none() {
                identity.push("user.email=qarail@localhost".to_owned());
            }
            config.try_boolean("commit.gpgSign")?.unwrap_or(false)
        };
        let identity: Vec<_> = identity.iter().map(String::as_str).collect();
        let mut command = self.program_with("commit-tree", &identity);
        if signs {
            command = command.arg("--gpg-sign");
        }
        for parent in snapshot.parents() {
            command = command.args(["-p", parent.as_str()]);
        }
        let command = command.arg(snapshot.tree.to_string()).input(format!("{message}\n"));
        match command.run().await {
            Ok(hex) => commit_id(hex),
            Err(RepoError::Git { said, .. }) if signs => Err(RepoError::Signing(said)),
            Err(RepoError::Stalled { after, .. }) if signs => {
                Err(RepoError::Stalled { who: "the program that signs commits".into(), after })
            }
            Err(error) => Err(error),
        }
    }

    async fn write_tree(&self, mut snapshot: Snapshot) -> Result<Staged> {
        let hex = self.on_index("write-tree", &snapshot).run().await?;
        snapshot.tree = ObjectId::from_hex(hex.as_bytes()).map_err(RepoError::unreadable)?;
        self.read(move |_, git| {
            let parents = snapshot.parents().map(object_id).collect::<Result<Vec<_>>>()?;
            let changes = own_changes(git, snapshot.tree, &parents, &mut AddedText::default())?;
            Ok(Staged {
                snapshot,
                changes: changes.into_iter().map(|(change, _)| change).collect(),
            })
        })
        .await
    }

    fn on_index(&self, command: &'static str, snapshot: &Snapshot) -> Git {
        // A split index would leave its other half in the repository.
        let git = self.program_with(command, &["core.splitIndex=false"]);
        git.env("GIT_INDEX_FILE", snapshot.index())
    }

    /// Waits briefly for `index.lock` to go, since an editor's `git status` often holds it.
    pub(crate) async fn wait_for_index(&self) -> Result<()> {
        let lock = self.git().git_dir().join("index.lock");
        for _ in 0..20 {
            if !lock.exists() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Err(RepoError::Locked(lock))
    }
}

fn nul_separated<'p>(paths: impl IntoIterator<Item = &'p RepoPath>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for path in paths {
        bytes.extend_from_slice(path.as_bytes());
        bytes.push(0);
    }
    bytes
}
