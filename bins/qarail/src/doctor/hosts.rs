//! Checks of where work goes: the git remote, the tracker and the forge. None changes anything.

use qarail_config::VcsBackend;
use qarail_context::Context;
use qarail_repo::{RepoError, require_git};
use qarail_tracker::Query;
use qarail_vcs_tools::check_forge;

use super::verdict::{Outcome, Verdict};

pub(super) async fn git(context: &Context) -> Outcome {
    require_git().await?;
    let remote = &context.config().vcs.remote;
    let repo = match context.repo() {
        Err(error @ RepoError::NotACheckout { .. }) => {
            let next = "run `git init` and commit, or give `--root` the top of a checkout";
            return Ok(Verdict::warn(error.to_string(), next));
        }
        repo => repo?,
    };
    if repo.head()?.commit.is_none() {
        return Ok(Verdict::warn("the repository has no commit", "make the first one"));
    }
    let refs = match repo.remote_refs(&[]).await {
        Err(error @ RepoError::NoRemote(_)) => {
            let next =
                "add it with `git remote add`, or set `vcs.remote`; until then nothing is pushed";
            return Ok(Verdict::warn(error.to_string(), next));
        }
        refs => refs?,
    };
    let default_branch = repo.default_branch(refs.default_branch())?.name;
    if refs.tip(&default_branch).is_none() && refs.default_branch() != Some(&default_branch) {
        return Err(RepoError::DefaultBranchNotPushed(default_branch).into());
    }
    Ok(Verdict::ok(format!(
        "the remote `{remote}` answers, and the default branch is `{default_branch}`"
    )))
}

pub(super) async fn tracker(context: &Context) -> Outcome {
    let tickets = context.tickets()?;
    tickets.search_all(&Query::builder().limit(1).build()).await?;

    let warnings = tickets.check_filing().await?;

    let projects = tickets.projects();
    let names: Vec<_> = projects.iter().map(|project| project.as_str()).collect();
    let names = names.join("` and `");
    let backend = context.config().tracker.backend.as_str();
    let detail =
        format!("the {backend} tracker can be searched in `{names}`, and shows no bar to filing");
    Ok(if tickets.is_dry_run() {
        let detail =
            format!("the {backend} tracker can be searched, but writes are only rehearsed");
        Verdict::warn(detail, "unset QARAIL_DRY_RUN and QARAIL_TRACKER_DRY_RUN to file tickets")
    } else if !warnings.is_empty() {
        let next = "change the token's rights, or the project's settings";
        Verdict::warn(format!("{detail}, but {}", warnings.join(", and ")), next)
    } else if projects.iter().any(|project| projects.is_restricted(project)) {
        Verdict::ok(detail)
    } else {
        let next = "set `tracker.security_project`";
        Verdict::warn(format!("{detail}, but a security finding has nowhere to go"), next)
    })
}

pub(super) async fn forge(context: &Context) -> Outcome {
    if context.config().vcs.backend == VcsBackend::Local {
        return Ok(Verdict::skip("`vcs.backend` is `local`, which opens no pull requests"));
    }
    if context.is_dry_run() {
        return Ok(Verdict::skip("a dry run opens no pull requests"));
    }
    let place = check_forge(context).await?;
    Ok(Verdict::ok(format!("{place} takes the token, and shows no bar to a pull request")))
}
