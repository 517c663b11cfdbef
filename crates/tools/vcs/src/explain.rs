//! Answers the operator's questions about what an agent may do in the checkout.

use qarail_context::{Context, ToolError};
use qarail_policy::git;

use crate::checkout::Checkout;

/// Something that an operator can ask about an agent's policy.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Question<'q> {
    /// May it write this path, on a branch of its own and within its budgets?
    Write(&'q str),
    /// May it create this branch, and work on it?
    Branch(&'q str),
    /// May it push this branch? The commits of one that exists are judged too.
    Push(&'q str),
}

/// Answers `question` for the agent of `context` by the rules that the tools apply, and changes and
/// records nothing. A yes comes with its reason; a no is the error that the agent would get.
pub async fn explain(context: &Context, question: Question<'_>) -> Result<String, ToolError> {
    let agent = context.agent();
    let name = agent.name();
    match question {
        Question::Write(path) => {
            let mut checkout = Checkout::open(context)?;
            let path = checkout.locate(path)?;
            checkout.landmarks.may_write(agent, &path)?;
            git::WriteFile::admit(agent)?;
            checkout.repo.check_writable(&path)?;
            let is_scratch = git::is_scratch(agent.policy(), &path);
            let cost = if is_scratch { ", and costs no budget" } else { "" };
            Ok(format!("`{path}` is within the `write_paths` of agent `{name}`{cost}"))
        }
        Question::Branch(branch) => {
            Checkout::open_with_remote_default(context).await?.branch_to_publish(Some(branch))?;
            Ok(format!("`{branch}` is within the `branch_patterns` of agent `{name}`"))
        }
        Question::Push(branch) => {
            git::Push::admit(agent)?;
            let checkout = Checkout::open_with_remote_default(context).await?;
            checkout.branch_to_publish(Some(branch))?;
            let allowed = format!("agent `{name}` has `may_open_pr`, and may work on `{branch}`");
            if checkout.repo.tip(branch).is_err() {
                return Ok(format!("{allowed}; it does not exist, so no commit was judged"));
            }
            // Use the default branch as last fetched, since asking the remote could fetch from it.
            let mut default_branch = checkout.default_branch()?;
            default_branch.tips.truncate(1);
            let mut push = checkout.plan_push(branch, &default_branch).await?.push;
            push.skips_hook = checkout.skips_push_guard();
            let push = agent.permit(push)?.redeem();
            Ok(format!("{allowed}; commits judged: {}", push.history.commits.len()))
        }
    }
}
