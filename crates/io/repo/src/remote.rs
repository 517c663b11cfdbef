//! The remote. Git is given its address and never its name, so that no `remote.*` setting (a push
//! or fetch refspec, `mirror`, `receivepack`) can add a ref to a push or move one afterwards.

use std::collections::BTreeMap;

use qarail_exec::Output;
use qarail_policy::Permit;
use qarail_policy::git::{CommitId, History, Push};

use crate::branch::{USUAL_DEFAULT_BRANCHES, branch_of};
use crate::program::said;
use crate::repo::object_id;
use crate::{DefaultBranch, Repo, RepoError, Result};

const LFS_POINTER: &str = "oid sha256:";

/// What the remote itself says about some of its branches. It is asked because tracking refs may be
/// stale, or forged.
#[derive(Debug, Clone)]
pub struct RemoteRefs {
    url: String,
    tips: BTreeMap<String, CommitId>,
    /// Each symbolic ref, with the branch that it points to.
    aliases: BTreeMap<String, String>,
}

impl RemoteRefs {
    /// The branch that the remote's HEAD names.
    pub fn default_branch(&self) -> Option<&str> {
        self.aliases.get("HEAD").map(String::as_str)
    }

    /// Where `branch` stands, if the remote has it.
    pub fn tip(&self, branch: &str) -> Option<&CommitId> {
        self.tips.get(&format!("refs/heads/{branch}"))
    }

    /// The branch that a push to `branch` would move, which is another if that is a symbolic ref.
    pub fn real_branch<'s>(&'s self, branch: &'s str) -> &'s str {
        self.aliases.get(&format!("refs/heads/{branch}")).map_or(branch, String::as_str)
    }

    fn parse(url: String, listing: &str) -> Self {
        let mut refs = Self { url, tips: BTreeMap::new(), aliases: BTreeMap::new() };
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            if let Some(target) = value.strip_prefix("ref: ") {
                refs.aliases.insert(name.to_owned(), branch_of(target));
            } else if let Some(tip) = CommitId::from_hex(value) {
                refs.tips.insert(name.to_owned(), tip);
            }
        }
        refs
    }
}

impl Repo {
    /// The remote's addresses as the config spells them, and then as git rewrites them.
    pub fn remote_urls(&self) -> Vec<String> {
        let git = self.git();
        let name = self.settings.remote.as_str();
        let remotes = [git.try_find_remote_without_url_rewrite(name), git.try_find_remote(name)];
        let directions = [gix::remote::Direction::Push, gix::remote::Direction::Fetch];
        let mut urls = Vec::new();
        for remote in remotes.iter().flatten().flatten() {
            for direction in directions {
                if let Some(url) = remote.url(direction) {
                    urls.push(url.to_bstring().to_string());
                }
            }
        }
        urls
    }

    /// Asks the remote, at the address that pushes go to, about its default branch and `branches`.
    pub async fn remote_refs(&self, branches: &[&str]) -> Result<RemoteRefs> {
        let remote = &self.settings.remote;
        let url = match self.program("remote").args(["get-url", "--push", "--", remote]).run().await
        {
            Err(RepoError::Git { .. }) => return Err(RepoError::NoRemote(remote.clone())),
            url => url?,
        };
        if self.remotes().contains(&url) {
            let said = "git would read its address as the name of another remote".to_owned();
            return Err(RepoError::Unreachable { remote: remote.clone(), said });
        }
        let asked = branches.iter().copied().chain(USUAL_DEFAULT_BRANCHES);
        let asked = asked.chain(self.settings.default_branch.as_deref());
        // Only version 2 of the protocol shows symbolic refs other than HEAD.
        let output = self
            .program_with("ls-remote", &["protocol.version=2"])
            .args(["--symref", "--", &url, "HEAD"])
            .args(asked.map(|branch| format!("refs/heads/{branch}")))
            .output()
            .await?;
        if !output.status.success() {
            return Err(self.unreachable(&output));
        }
        Ok(RemoteRefs::parse(url, &output.stdout.text()))
    }

    /// The default branch as the remote has it, which is what is public already.
    pub async fn remote_default_branch(&self, refs: &RemoteRefs) -> Result<DefaultBranch> {
        let named = self.settings.default_branch.as_deref().or(refs.default_branch());
        let usual = || USUAL_DEFAULT_BRANCHES.into_iter().find(|name| refs.tip(name).is_some());
        let name = named.or_else(usual).unwrap_or(USUAL_DEFAULT_BRANCHES[0]);
        let tip = self.fetch_tip(refs, name).await?;
        let tip = tip.ok_or_else(|| RepoError::DefaultBranchNotPushed(name.to_owned()))?;
        Ok(DefaultBranch { name: name.to_owned(), tips: vec![tip] })
    }

    /// Fetches the default branch, and moves its remote-tracking branch as `git fetch` does.
    pub async fn fetch_default_branch(&self) -> Result<DefaultBranch> {
        let branch = self.remote_default_branch(&self.remote_refs(&[]).await?).await?;
        for tip in &branch.tips {
            if self.tracked_tip(&branch.name).as_ref() != Some(tip) {
                let tracking = self.tracking_ref(&branch.name);
                let update = self.program("update-ref").args(["--no-deref", "-m", "fetch"]);
                update.args([&tracking, tip.as_str()]).run().await?;
            }
        }
        Ok(branch)
    }

    /// Whether the repository has the remote that branches are pushed to.
    pub fn has_remote(&self) -> bool {
        self.remotes().contains(&self.settings.remote)
    }

    /// The remote's commit for `branch`, fetched if this repository lacks it. No ref moves.
    pub async fn fetch_tip(&self, refs: &RemoteRefs, branch: &str) -> Result<Option<CommitId>> {
        let Some(tip) = refs.tip(branch) else { return Ok(None) };
        let id = object_id(tip)?;
        if !self.git().has_object(id) {
            let output = self
                .program("fetch")
                .args([
                    "--quiet",
                    "--no-tags",
                    "--no-prune",
                    "--no-recurse-submodules",
                    "--refmap=",
                ])
                .args(["--no-write-fetch-head", "--no-auto-gc", "--", &refs.url])
                .arg(format!("refs/heads/{branch}"))
                .output()
                .await?;
            if !output.status.success() {
                return Err(self.unreachable(&output));
            }
        }
        Ok(Some(tip.clone()))
    }

    /// Moves the remote's branch forward to the judged commit, and makes it the branch's upstream.
    pub async fn push(&self, permit: Permit<Push<'_>>, refs: &RemoteRefs) -> Result<()> {
        let Push { branch, head, history, .. } = permit.redeem();
        let runs_hook = self.runs_hook("pre-push");
        if has_large_files(&history) {
            let upload = self.program("lfs").args(["push", &self.settings.remote, head.as_str()]);
            upload.run().await.map_err(|error| RepoError::LargeFiles(error.to_string()))?;
        }
        // On some hosts a push option opens a merge request, or merges it.
        let config = ["push.pushOption="];
        let push = if runs_hook {
            self.program_with_hooks("push", &config)
        } else {
            self.program_with("push", &config)
        };
        let pushed = push
            .args(["--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--", &refs.url])
            .arg(format!("{head}:refs/heads/{branch}"))
            .output();
        let output = pushed.await.map_err(|error| match error {
            RepoError::Stalled { after, .. } => {
                RepoError::PushUnanswered { after, hook: runs_hook }
            }
            error => error,
        })?;
        if !output.status.success() {
            return Err(self.push_error(branch, &output, runs_hook));
        }
        // The push is done; a locked config is no reason to report otherwise.
        let _ = self.track(branch, &head).await;
        Ok(())
    }

    async fn track(&self, branch: &str, head: &CommitId) -> Result<()> {
        let tracking = self.tracking_ref(branch);
        self.program("update-ref").args(["--no-deref", &tracking, head.as_str()]).run().await?;
        let upstream = format!("refs/heads/{branch}");
        for (key, value) in [("remote", &self.settings.remote), ("merge", &upstream)] {
            self.program("config").args([&format!("branch.{branch}.{key}"), value]).run().await?;
        }
        Ok(())
    }

    fn push_error(&self, branch: &str, output: &Output, ran_hook: bool) -> RepoError {
        let report = output.stdout.text();
        let verdict = report.lines().find(|line| line.starts_with("!\t"));
        match verdict.and_then(|line| line.rsplit('\t').next()) {
            Some(why) if why.starts_with("[rejected]") => RepoError::Diverged(branch.to_owned()),
            Some(why) => RepoError::Rejected(format!("{why}: {}", said(output))),
            // Git exits with 128 when the transfer fails.
            None if ran_hook && output.status.code() == Some(1) => {
                RepoError::Hook { hook: "pre-push", said: said(output) }
            }
            None => self.unreachable(output),
        }
    }

    fn unreachable(&self, output: &Output) -> RepoError {
        const NO_ACCESS: [&str; 5] = [
            "Authentication failed",
            "could not read Username",
            "could not read Password",
            "Permission denied",
            "returned error: 403",
        ];
        let remote = self.settings.remote.clone();
        let said = said(output);
        if NO_ACCESS.iter().any(|sign| said.contains(sign)) {
            return RepoError::Unauthorized { remote, said };
        }
        RepoError::Unreachable { remote, said }
    }
}

/// Whether a commit points at a file that only Git LFS's own hook would upload.
fn has_large_files(history: &History) -> bool {
    let is_pointer_line = |line: &str| {
        line.starts_with(LFS_POINTER) || line.starts_with("size ") || line.starts_with("version ")
    };
    let mut added =
        history.commits.iter().flat_map(|commit| &commit.changes).map(|change| &change.added);
    added.any(|text| text.contains(LFS_POINTER) && text.lines().all(is_pointer_line))
}
