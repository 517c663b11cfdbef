//! The `current_branch` and `list_branches` tools.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError, page};
use qarail_policy::ticket::SeeRestricted;
use qarail_prover::marks::{MarkedWork, require_visible_checkout};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;

/// Name the branch that you are on, and say whether you may write on it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CurrentBranch {}

/// The result of [`CurrentBranch`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OnBranch {
    /// Its name, or `HEAD` when detached.
    pub branch: String,
    /// Whether this agent may write and commit on it.
    pub writable: bool,
    /// Whether HEAD is on no branch.
    pub detached: bool,
}

impl Tool for CurrentBranch {
    const NAME: &str = "current_branch";
    const EFFECT: Effect = Effect::Reads;
    type Output = OnBranch;

    async fn run(self, call: &Call) -> Result<OnBranch, ToolError> {
        let context = call.context().near_branch(None)?;
        let checkout = Checkout::open_with_remote_default(&context).await?;
        require_visible_checkout(&checkout.context).await?;
        let branch = checkout.repo.head()?.branch;
        let may_work = |branch| checkout.landmarks.may_work_on(call.agent(), branch).is_ok();
        Ok(OnBranch {
            writable: branch.as_deref().is_some_and(may_work),
            detached: branch.is_none(),
            branch: branch.unwrap_or_else(|| "HEAD".to_owned()),
        })
    }
}

impl fmt::Display for OnBranch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { detached: true, .. } => f.write_str("HEAD is detached; writing needs a branch."),
            Self { branch, writable: true, .. } => write!(f, "On `{branch}`, where you may write."),
            Self { branch, .. } => write!(f, "On `{branch}`, where you may not write."),
        }
    }
}

/// List the local branches.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ListBranches {
    /// How many to skip.
    pub offset: Option<usize>,
}

/// The result of [`ListBranches`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchList {
    /// Their names, in order.
    pub branches: Vec<String>,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
}

impl Tool for ListBranches {
    const NAME: &str = "list_branches";
    const EFFECT: Effect = Effect::Reads;
    type Output = BranchList;

    async fn run(self, call: &Call) -> Result<BranchList, ToolError> {
        let context = call.context();
        let repo = Checkout::open(context)?.repo;
        let mut all = repo.branches()?;
        if call.permit(SeeRestricted).is_err() {
            let marked = MarkedWork::read(context, &repo).await?;
            for branch in std::mem::take(&mut all) {
                let is_hidden = context.store().binding(&branch).await?.restricted
                    || marked.is_held_by(&repo.tip(&branch)?).await?;
                if !is_hidden {
                    all.push(branch);
                }
            }
        }
        let total = all.len();
        let offset = self.offset.unwrap_or(0);
        let branches = page::items(all.into_iter().skip(offset).take(500));
        Ok(BranchList { next_offset: page::next_offset(offset, branches.len(), total), branches })
    }
}

impl fmt::Display for BranchList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.branches.as_slice() {
            [] => f.write_str("No branches.")?,
            branches => f.write_str(&branches.join("\n"))?,
        }
        page::write_more(f, self.next_offset)
    }
}
