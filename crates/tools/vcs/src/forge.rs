//! Sends a forge's exchanges: credentials, deadlines, redirects and paging.

use std::time::Duration;

use qarail_config::VcsBackend;
use qarail_context::{Code, Context, ToolError};
use qarail_exec::Limits;
use qarail_forge::{Description, Exchange, Forge, ForgeError, GitHub, Proposal, PullRequest, Step};
use qarail_policy::Permit;
use qarail_policy::git::OpenPullRequest;
use qarail_tickets::github_token;

use crate::checkout::Checkout;

const LIMITS: Limits = Limits::new(Duration::from_secs(20), 64 << 20);
const MAX_REDIRECTS: usize = 5;
const MAX_PAGES: usize = 30;

/// The configured forge, with a token for it.
pub(crate) struct Client<'c> {
    context: &'c Context,
    pub(crate) forge: Box<dyn Forge>,
    token: String,
}

/// What a new pull request says, and the branch that it is meant for.
pub(crate) struct Contents<'a> {
    pub(crate) title: &'a str,
    pub(crate) body: &'a str,
    pub(crate) base: &'a str,
}

/// A pull request that is open on the forge.
pub(crate) struct Opened {
    pub(crate) pull_request: PullRequest,
    /// Whether it was open before this call.
    pub(crate) existing: bool,
}

enum Failure {
    Forge(ForgeError),
    Http(qarail_exec::HttpError),
}

impl From<ForgeError> for Failure {
    fn from(error: ForgeError) -> Self {
        Self::Forge(error)
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Forge(error) => error.into(),
            Failure::Http(error) => error.into(),
        }
    }
}

impl<'c> Client<'c> {
    pub(crate) async fn connect(checkout: &'c Checkout) -> Result<Self, ToolError> {
        let context = &checkout.context;
        let vcs = &checkout.context.config().vcs;
        if vcs.backend != VcsBackend::Github {
            return Err(ToolError::new(
                Code::Unavailable,
                "the `local` backend hosts no pull requests",
                "call `diff` with `ref` and `head`, or ask the operator to set `vcs.backend: github`",
            ));
        }
        let api = vcs.api_url.as_ref().map(|url| url.as_url().clone());
        let forge = GitHub::locate(api, vcs.repository.as_deref(), &checkout.repo.remote_urls())?;
        let token = github_token(context.variables(), forge.host()).await;
        let token = token.ok_or_else(|| no_token(forge.host()))?;
        context.redactor().learn(&token);
        Ok(Self { context, forge: Box::new(forge), token })
    }

    /// The answer to `exchange`, or its first page.
    pub(crate) async fn one<T>(&self, exchange: Exchange<T>) -> Result<T, ToolError> {
        Ok(self.page(exchange).await?.0)
    }

    /// The answer to `exchange`, unless it is too large for the forge to send.
    pub(crate) async fn try_one<T>(&self, exchange: Exchange<T>) -> Result<Option<T>, ToolError> {
        match self.page(exchange).await {
            Err(Failure::Forge(ForgeError::TooLarge)) => Ok(None),
            page => Ok(Some(page?.0)),
        }
    }

    /// Every page of the answer to `exchange`.
    pub(crate) async fn all<T>(&self, exchange: Exchange<Vec<T>>) -> Result<Vec<T>, ToolError> {
        let mut items = Vec::new();
        let mut next = Some(exchange);
        for _ in 0..=MAX_PAGES {
            let Some(exchange) = next else { return Ok(items) };
            let (page, following) = self.page(exchange).await?;
            items.extend(page);
            next = following;
        }
        let message = format!("the forge's answer has more than {MAX_PAGES} pages");
        Err(ToolError::new(Code::Limit, message, "read it on the forge itself"))
    }

    /// The open pull request from `branch`.
    pub(crate) async fn find(&self, branch: &str) -> Result<Option<PullRequest>, ToolError> {
        Ok(self.one(self.forge.find(branch)).await?.into_iter().find(|pull| pull.branch == branch))
    }

    /// Opens the permitted pull request, or finds the one that is open.
    pub(crate) async fn open(
        &self,
        permit: Permit<OpenPullRequest<'_>>,
        contents: Contents<'_>,
    ) -> Result<Opened, ToolError> {
        let OpenPullRequest { push, draft, .. } = permit.redeem();
        if let Some(pull_request) = self.find(push.branch).await? {
            return Ok(Opened { pull_request, existing: true });
        }
        let proposal = Proposal {
            title: contents.title.to_owned(),
            body: contents.body.to_owned(),
            branch: push.branch.to_owned(),
            base: contents.base.to_owned(),
            draft,
        };
        let failure = match self.page(self.forge.open(&proposal)).await {
            Ok((pull_request, _)) => return Ok(Opened { pull_request, existing: false }),
            Err(failure) => failure,
        };
        // Another call may have opened it meanwhile, or this one may have without hearing so.
        let lost_race = matches!(failure, Failure::Forge(ForgeError::AlreadyOpen));
        let lost_reply = match &failure {
            Failure::Forge(error) => {
                matches!(error, ForgeError::Down { .. } | ForgeError::Unreadable(_))
            }
            Failure::Http(error) => error.may_have_arrived(),
        };
        if (lost_race || lost_reply)
            && let Ok(Some(pull_request)) = self.find(push.branch).await
        {
            return Ok(Opened { pull_request, existing: lost_race });
        }
        let error = ToolError::from(failure);
        if !lost_reply {
            return Err(error);
        }
        let message = format!("the pull request may or may not have been opened: {error}");
        Err(ToolError::new(
            Code::OutcomeUnknown,
            message,
            "call `open_pr` again; it never opens two",
        ))
    }

    /// Makes `pull` open with `verdict`, and keeps the rest of its text.
    pub(crate) async fn update_verdict(
        &self,
        pull: &PullRequest,
        verdict: &str,
    ) -> Result<(), ToolError> {
        let body = Description::with_verdict(&pull.body, verdict);
        if body != pull.body {
            self.one(self.forge.edit(pull.number, None, &body)).await?;
        }
        Ok(())
    }

    /// One page of the answer, and the exchange that fetches the next page if there is one.
    async fn page<T>(
        &self,
        mut exchange: Exchange<T>,
    ) -> Result<(T, Option<Exchange<T>>), Failure> {
        for _ in 0..MAX_REDIRECTS {
            let request = exchange.request(Some(&self.token))?;
            let response =
                self.context.http().send(request, LIMITS).await.map_err(Failure::Http)?;
            let (head, body) = response.into_parts();
            if body.truncated {
                return Err(ForgeError::TooLarge.into());
            }
            match exchange.receive(&http::Response::from_parts(head, &body.bytes[..]))? {
                Step::Done(answer) => return Ok((answer, None)),
                Step::Page(answer, next) => return Ok((answer, Some(next))),
                Step::Moved(moved) => exchange = moved,
            }
        }
        Err(ForgeError::Unreadable("it redirects in a loop".to_owned()).into())
    }
}

/// Makes one read of the forge for `qarail doctor`, and returns its host.
pub async fn check_forge(context: &Context) -> Result<String, ToolError> {
    let checkout = Checkout::open(context)?;
    let client = Client::connect(&checkout).await?;
    client.find("main").await?;
    Ok(client.forge.host().to_owned())
}

fn no_token(host: &str) -> ToolError {
    let message = format!("there is no GitHub token, and `gh` is not logged in to `{host}`");
    let remedy = "ask the operator to set `GITHUB_TOKEN` or `GH_TOKEN`, or to run `gh auth login`";
    ToolError::new(Code::Unavailable, message, remedy).lacking(["GITHUB_TOKEN"])
}
