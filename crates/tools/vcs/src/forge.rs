//! The configured forge, as the tools use it.

use qarail_context::{Code, Context, ToolError};
use qarail_forge::Description;
use qarail_host_client::{Login, code_host, find_token, forge_site, repository};
use qarail_hosts::{Forge, HostError, Opened, Proposal, PullRequest, Remote};
use qarail_policy::Permit;
use qarail_policy::git::OpenPullRequest;

use crate::checkout::Checkout;

/// The configured forge, with a token for it.
pub(crate) struct Client {
    pub(crate) forge: Box<dyn Forge>,
    /// The repository and its host, for a person to read.
    place: String,
}

/// What a new pull request says, and the branch that it is meant for.
pub(crate) struct Contents<'a> {
    pub(crate) title: &'a str,
    pub(crate) body: &'a str,
    pub(crate) base: &'a str,
}

impl Client {
    pub(crate) async fn connect(checkout: &Checkout) -> Result<Self, ToolError> {
        let context = &checkout.context;
        let vcs = &context.config().vcs;
        let Some(host) = code_host(vcs.backend.as_str()) else {
            return Err(ToolError::new(
                Code::Unavailable,
                "the `local` backend hosts no pull requests",
                "call `diff` with `ref` and `head`, or ask the operator to set `vcs.backend: github`, \
                 `gitlab` or `gitea`",
            ));
        };
        let remote = Remote::first_of(&checkout.repo.remote_urls());
        let site = forge_site(host, vcs, remote.as_ref())?;
        let repository = repository(host, &site, vcs, remote.as_ref())?;
        let token = find_token(&site, context.variables()).await?;
        context.redactor().learn(&token);

        let place = format!("`{repository}` on {}", site.host());
        let api = qarail_host_client::Client::api(site, Login::Token(token), context.http());
        Ok(Self { forge: (host.forge)(api, repository), place })
    }

    /// Opens the permitted pull request, or finds the one that is open. `recorded` is the number of
    /// the one that was opened for this branch before.
    pub(crate) async fn open(
        &self,
        permit: Permit<OpenPullRequest<'_>>,
        contents: Contents<'_>,
        recorded: Option<u64>,
    ) -> Result<Opened, ToolError> {
        let OpenPullRequest { push, draft, .. } = permit.redeem();
        let proposal = Proposal {
            title: contents.title.to_owned(),
            body: contents.body.to_owned(),
            branch: push.branch.to_owned(),
            base: contents.base.to_owned(),
            draft,
        };
        let commits = &push.history.commits;
        let is_on_branch = |head: &str| commits.iter().any(|commit| commit.id.as_str() == head);
        match self.forge.open(&proposal, recorded, is_on_branch).await {
            Err(HostError::OutcomeUnknown(cause)) => Err(ToolError::new(
                Code::OutcomeUnknown,
                format!("the pull request may or may not have been opened: {cause}"),
                "call `open_pr` again; it never opens two",
            )),
            opened => Ok(opened?),
        }
    }

    /// Makes `pull` open with `verdict`, and keeps the rest of its text.
    pub(crate) async fn update_verdict(
        &self,
        pull: &PullRequest,
        verdict: &str,
    ) -> Result<(), ToolError> {
        let body = Description::with_verdict(&pull.body, verdict);
        if body != pull.body {
            self.forge.edit(pull, None, &body).await?;
        }
        Ok(())
    }
}

/// Checks for `qarail doctor` that a pull request could be opened, and says where. Nothing is changed.
pub async fn check_forge(context: &Context) -> Result<String, ToolError> {
    let client = Client::connect(&Checkout::open(context)?).await?;
    client.forge.check_opening().await?;
    Ok(client.place)
}
