//! What a CI job's variables say about its pull request, and which commits to compare for it.

use std::fs;
use std::path::{Path, PathBuf};

use qarail_config::Variables;
use qarail_context::{Code, ToolError};
use qarail_policy::git::CommitId;
use qarail_prover::{CONFIG_FILE, Revisions};
use qarail_repo::RepoError;
use qarail_repo::scratch::Source;
use serde::Deserialize;

/// A job that runs for a pull request.
pub(super) struct Job {
    /// A commit of the branch that the change is to be merged into.
    base: CommitId,
    /// That branch's name, where `base` may be out of date.
    base_branch: Option<String>,
    head: CommitId,
    labels: Vec<String>,
    /// How a job on this service asks for the whole history.
    whole_history: &'static str,
}

/// The part of GitHub's event that a gate needs. Titles and bodies are never read.
#[derive(Deserialize)]
struct Event {
    pull_request: PullRequest,
}

#[derive(Deserialize)]
struct PullRequest {
    base: Branch,
    head: Branch,
    labels: Option<Vec<Label>>,
}

#[derive(Deserialize)]
struct Branch {
    sha: String,
    #[serde(rename = "ref")]
    name: Option<String>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

impl Job {
    pub(super) fn read(variables: &Variables) -> Result<Self, ToolError> {
        if variables.get("GITHUB_EVENT_NAME") == Some("pull_request") {
            return Self::on_github(variables);
        }
        if variables.get("CI_PIPELINE_SOURCE") == Some("merge_request_event") {
            return Self::on_gitlab(variables);
        }
        Err(ToolError::new(
            Code::InvalidArgument,
            "`--ci` needs a job that runs for a pull request, and this is none",
            "run it on GitHub's event `pull_request`, or in a merge request pipeline of GitLab; \
             elsewhere, leave `--ci` out and name the change as BASE..HEAD",
        ))
    }

    fn on_github(variables: &Variables) -> Result<Self, ToolError> {
        let path = PathBuf::from(required(variables, "GITHUB_EVENT_PATH")?);
        let unreadable = |cause: &dyn std::fmt::Display| {
            malformed(format!("the job's event in `{}` cannot be read: {cause}", path.display()))
        };
        let json = fs::read(&path).map_err(|cause| unreadable(&cause))?;
        let event: Event = serde_json::from_slice(&json).map_err(|cause| unreadable(&cause))?;
        let PullRequest { base, head, labels } = event.pull_request;
        Ok(Self {
            base: commit("pull_request.base.sha", &base.sha)?,
            base_branch: base.name,
            head: commit("pull_request.head.sha", &head.sha)?,
            labels: labels.into_iter().flatten().map(|label| label.name).collect(),
            whole_history: "give `actions/checkout` the setting `fetch-depth: 0`",
        })
    }

    fn on_gitlab(variables: &Variables) -> Result<Self, ToolError> {
        let commit_in = |name| commit(name, required(variables, name)?);
        // These two are set only in a pipeline that runs on the merged result. In a train, that
        // result may be no merge commit, so it is compared with the target where that is named.
        let target = "CI_MERGE_REQUEST_TARGET_BRANCH_SHA";
        let source = "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA";
        let (base, head) = match variables.get(target) {
            Some(_) => (target, "CI_COMMIT_SHA"),
            None if variables.get(source).is_some() => ("CI_MERGE_REQUEST_DIFF_BASE_SHA", source),
            None => ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_COMMIT_SHA"),
        };
        let labels = variables.get("CI_MERGE_REQUEST_LABELS").unwrap_or_default();
        Ok(Self {
            base: commit_in(base)?,
            base_branch: variables.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(str::to_owned),
            head: commit_in(head)?,
            labels: labels.split(',').map(str::to_owned).collect(),
            whole_history: "give the job the variable `GIT_DEPTH: \"0\"`",
        })
    }

    pub(super) fn has_label(&self, wanted: &str) -> bool {
        self.labels.iter().any(|label| label.trim().eq_ignore_ascii_case(wanted))
    }

    /// The change as it is checked out around `folder`, since its dependencies are the installed ones.
    pub(super) async fn revisions(&self, folder: &Path) -> Result<Revisions, ToolError> {
        let source = Source::around(folder).await?;
        let checked_out = source.commit("HEAD").await?;
        match self.base_of(&checked_out, &source).await {
            Ok(Some(base)) => {
                if checked_out == self.head {
                    self.require_current_settings(&base, &source).await?;
                }
                Ok(Revisions::Range { base: base.to_string(), head: checked_out.to_string() })
            }
            Ok(None) => {
                let message = format!(
                    "the checkout is at {}, which is neither the pull request's head, {}, nor a \
                     trial merge of it",
                    checked_out.short(),
                    self.head.short()
                );
                let remedy = "have the job check out what it does by default, and commit nothing";
                Err(ToolError::new(Code::Conflict, message, remedy))
            }
            Err(RepoError::Shallow | RepoError::UnknownRevision { is_shallow: true, .. }) => {
                let message = "the checkout is shallow, and lacks the commit that the pull request starts from";
                Err(ToolError::new(Code::NotFound, message, self.whole_history))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// `None` if `checked_out` is not the pull request's code.
    async fn base_of(
        &self,
        checked_out: &CommitId,
        source: &Source,
    ) -> Result<Option<CommitId>, RepoError> {
        if *checked_out != self.head {
            // A trial merge is made on the newest commit of the base branch, and the event may name
            // an older one. Against that, other people's fixes would prove this change.
            let base = source.first_parent(checked_out).await?;
            let merged = source.commit(&format!("{checked_out}^2")).await;
            return Ok(merged.is_ok_and(|merged| merged == self.head).then_some(base));
        }
        let mut tips = vec![source.commit(self.base.as_str()).await?];
        tips.extend(self.tip_of_base_branch(source).await);
        Ok(Some(source.merge_base(checked_out, &tips).await?))
    }

    async fn tip_of_base_branch(&self, source: &Source) -> Option<CommitId> {
        source.commit(&format!("refs/remotes/origin/{}", self.base_branch.as_ref()?)).await.ok()
    }

    /// A branch may start from any old commit, and would be judged by that commit's settings.
    async fn require_current_settings(
        &self,
        base: &CommitId,
        source: &Source,
    ) -> Result<(), ToolError> {
        let Some(tip) = self.tip_of_base_branch(source).await else { return Ok(()) };
        if source.is_same(CONFIG_FILE, base, &tip).await? {
            return Ok(());
        }
        let message = "`qarail.yaml` has changed on the base branch since this branch left it";
        Err(ToolError::new(Code::Conflict, message, "merge the base branch in, or rebase onto it"))
    }
}

fn required<'a>(variables: &'a Variables, name: &str) -> Result<&'a str, ToolError> {
    variables.get(name).ok_or_else(|| malformed(format!("the job does not set `{name}`")))
}

fn commit(name: &str, hex: &str) -> Result<CommitId, ToolError> {
    CommitId::from_hex(hex).ok_or_else(|| malformed(format!("`{name}` is not the id of a commit")))
}

fn malformed(message: String) -> ToolError {
    ToolError::new(Code::InvalidArgument, message, "hand qarail the job's variables as they are")
}
