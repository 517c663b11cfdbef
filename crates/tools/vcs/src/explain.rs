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
    let (agent, name) = (context.agent(), context.agent().name());
    match question {
        Question::Write(path) => {
            let mut checkout = Checkout::open(context)?;
            let path = checkout.locate(path)?;
            checkout.landmarks.may_write(agent, &path)?;
            git::WriteFile::ever(agent)?;
            checkout.repo.is_writable(&path, false)?;
            let cost = match git::is_scratch(agent.policy(), &path) {
                true => ", and costs no budget",
                false => "",
            };
            Ok(format!("`{path}` is within the `write_paths` of agent `{name}`{cost}"))
        }
        Question::Branch(branch) => {
            Checkout::informed(context).await?.branch_to_publish(Some(branch))?;
            Ok(format!("`{branch}` is within the `branch_patterns` of agent `{name}`"))
        }
        Question::Push(branch) => {
            git::Push::ever(agent)?;
            let checkout = Checkout::informed(context).await?;
            checkout.branch_to_publish(Some(branch))?;
            let allowed = format!("agent `{name}` has `may_open_pr`, and may work on `{branch}`");
            if checkout.repo.tip(branch).is_err() {
                return Ok(format!("{allowed}; it does not exist, so no commit was judged"));
            }
            // As last fetched, since asking the remote may mean fetching from it.
            let mut trunk = checkout.trunk()?;
            trunk.tips.truncate(1);
            let push = checkout.permit_push(branch, &trunk).await?.0.redeem();
            Ok(format!("{allowed}; commits judged: {}", push.history.commits.len()))
        }
    }
}
