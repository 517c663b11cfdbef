//! The `open_pr` tool.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_config::{Mode, VcsBackend};
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_forge::{Description, inert_title, without_closing_keywords};
use qarail_host_client::code_host;
use qarail_hosts::Opened;
use qarail_policy::git::{self, CommitId, OpenPullRequest};
use qarail_policy::{Agent, Denial};
use qarail_proof::{Verdict, digest};
use qarail_prover::gate;
use qarail_repo::{DefaultBranch, RemoteRefs, RepoError};
use qarail_store::event::{DryRun, Event, PullRequest, VcsEvent};
use qarail_store::{Binding, Proposed};
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, GIT_TOOL_DEADLINE, default_base};
use crate::forge::{Client, Contents};
use crate::push::Push;
use crate::text::{given, required, short_list};
use crate::tickets::names_restricted;

const MAX_TITLE: usize = 240;
/// Leaves room for a template within what a reply, and any forge, will take.
const MAX_BODY: usize = 40_000;

/// Open a draft pull request for a pushed branch, and note it on the ticket. Call `prove` on its head
/// first: the pull request opens with that verdict. A repeat corrects the title and body of the same one.
/// With no forge configured it is only recorded, and `opened` is false. People merge.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct OpenPr {
    /// The change in one line.
    pub title: String,
    /// Why it is right and how you checked, in Markdown. Use the headings of the repository's PR template.
    pub body: String,
    /// The ticket that it answers, such as `QA-12`.
    pub ticket: TicketKey,
    /// By default the one that you last made or switched to.
    pub branch: Option<String>,
    /// The default branch by default.
    pub base: Option<String>,
    /// True by default; false needs a grant in your policy.
    pub draft: Option<bool>,
}

/// The result of [`OpenPr`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OpenedPr {
    /// Whether a pull request is open on a forge. It is not on the `local` backend or in a dry run.
    pub opened: bool,
    /// Whether it was open before this call.
    pub existing: bool,
    /// Its number.
    pub number: Option<u64>,
    /// Its page.
    pub url: Option<String>,
    /// The branch with the changes.
    pub branch: String,
    /// The commit at the head of that branch.
    pub head: CommitId,
    /// The branch that they are meant for.
    pub base: String,
    /// Whether it is a draft.
    pub draft: bool,
    /// The ticket that it answers.
    pub ticket: TicketKey,
    /// The title that this call wrote.
    pub title: String,
    /// The description that this call wrote.
    pub body: String,
    /// The headings of the template under which nothing was written.
    pub unfilled: Vec<String>,
    /// Whether the verdict on the head is `proven`.
    pub verified: bool,
    /// That verdict, if the head has one.
    pub verdict: Option<Verdict>,
    /// The text of the verdict, or that it is not verified.
    pub proof: String,
    /// Whether this was only a rehearsal.
    pub dry_run: bool,
}

impl Tool for OpenPr {
    const NAME: &str = "open_pr";
    const EFFECT: Effect = Effect::Adds;
    const OWN_THREAD: bool = true;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = OpenedPr;

    fn notices(opened: &OpenedPr) -> Vec<String> {
        if opened.number.is_none() {
            vec!["No pull request was opened: this is only what it would say.".to_owned()]
        } else {
            Vec::new()
        }
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::Push::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<OpenedPr, ToolError> {
        let context = call.context();
        let draft = self.draft.unwrap_or(true);
        let title = required("title", &self.title, MAX_TITLE)?;
        let title = call.redact(&title.split_whitespace().collect::<Vec<_>>().join(" "));
        let text = call.redact(required("body", &self.body, MAX_BODY)?);
        OpenPullRequest::check_draft(call.agent(), draft)?;

        let mut checkout = Checkout::open_with_remote_default(context).await?;
        let branch = checkout.branch_to_publish(given(self.branch.as_ref()))?;
        let ticket = context.tickets()?.get(&self.ticket).await?;
        let (refs, default_branch) = match call.config().vcs.backend {
            VcsBackend::Local => (None, checkout.default_branch()?),
            _ => {
                let (refs, default_branch) = checkout.consult_remote(&branch).await?;
                (Some(refs), default_branch)
            }
        };
        let mut push = checkout.push_action(&branch, &default_branch).await?;
        push.restricted |= ticket.restricted;
        let standing = gate::standing_at(context, &ticket, &branch, &push.head).await?;
        push.proof_status = standing.status(&ticket.key);
        let proof = standing.markdown(&ticket.key);
        let mut open = OpenPullRequest::new(push, draft);
        open.names_restricted =
            names_restricted(context, &format!("{title}\n{text}\n{proof}")).await?;
        let permit = call.permit(open)?;

        let push = &permit.action().push;
        let dry_run = context.is_dry_run();
        let base =
            given(self.base.as_ref()).or(default_base(context)).unwrap_or(&default_branch.name);
        let binding = context.store().binding(&branch).await?;
        // The remote is left alone with the `local` backend, and in a dry run.
        let remote = if dry_run { None } else { refs.as_ref() };
        self.check_ready(push, base, &binding)?;
        if let Some(refs) = remote {
            check_pushed(&checkout, push, refs).await?;
        }
        let description = self.describe(&checkout, &default_branch, &text, &proof)?;
        let mut result = OpenedPr {
            opened: false,
            existing: false,
            number: None,
            url: None,
            branch: branch.clone(),
            head: push.head.clone(),
            base: base.to_owned(),
            draft,
            ticket: self.ticket,
            title: inert_title(&title),
            body: description.body,
            unfilled: description.unfilled,
            verified: standing.verdict() == Some(Verdict::Proven),
            verdict: standing.verdict(),
            proof,
            dry_run,
        };
        let text_digest = digest(format!("{title}\n{text}").as_bytes());
        if remote.is_some() {
            let client = Client::connect(&checkout).await?;
            let contents = Contents { title: &result.title, body: &result.body, base };
            let recorded = binding.proposal.as_ref().and_then(|earlier| earlier.number);
            let Opened { pull_request: pull, existing } =
                client.open(permit, contents, recorded).await?;
            if existing {
                let earlier = binding.proposal.as_ref();
                let earlier_text = earlier.and_then(|earlier| earlier.text_digest.as_ref());
                if earlier_text.is_some_and(|earlier| *earlier != text_digest) {
                    check_unedited(&pull, earlier)?;
                    client.forge.edit(&pull, Some(&result.title), &result.body).await?;
                } else {
                    // The text is not known to be the agent's own, or people may have added to it.
                    let verdict = opening(&checkout, &result.ticket, &result.proof);
                    client.update_verdict(&pull, &verdict).await?;
                }
            }
            result.opened = true;
            result.existing = existing;
            result.number = Some(pull.number);
            result.url = Some(pull.url);
            result.base = pull.base;
            result.draft = pull.draft;
        }
        record(call, &result, binding, text_digest).await?;
        Ok(result)
    }
}

impl OpenPr {
    /// Checks what policy does not.
    fn check_ready(
        &self,
        push: &git::Push<'_>,
        base: &str,
        binding: &Binding,
    ) -> Result<(), ToolError> {
        let branch = push.branch;
        let conflict = |message, remedy| Err(ToolError::new(Code::Conflict, message, remedy));
        if !git::is_branch_name(base) || base == branch {
            let message = format!("`{}` cannot be the base of `{branch}`", base.escape_debug());
            return Err(ToolError::new(Code::InvalidArgument, message, "leave `base` out"));
        }
        if let Some(bound) = &binding.ticket
            && *bound != self.ticket
        {
            let message = format!("`{branch}` is bound to `{bound}`, not to `{}`", self.ticket);
            return conflict(message, "pass that ticket, or call `create_branch` for this one");
        }
        if push.history.commits.is_empty() {
            let message = format!("`{branch}` has no commits that the default branch lacks");
            return conflict(message, "call `commit` and `push` first");
        }
        Ok(())
    }

    /// The template comes from the default branch, as on the forge, so the branch cannot alter it.
    fn describe(
        &self,
        checkout: &Checkout,
        default_branch: &DefaultBranch,
        text: &str,
        proof: &str,
    ) -> Result<Description, RepoError> {
        let host = code_host(checkout.context.config().vcs.backend.as_str());
        let places = [host.map_or(&[][..], |host| host.templates), Description::TEMPLATES].concat();
        let template = match default_branch.tips.first() {
            Some(tip) => checkout.repo.first_file(tip, &places)?,
            None => None,
        };
        let template = String::from_utf8_lossy(template.as_deref().unwrap_or_default());
        Ok(Description::new(&opening(checkout, &self.ticket, proof), text, &template))
    }
}

/// Refuses to replace a description that people have changed since it was `written`.
fn check_unedited(
    pull: &qarail_hosts::PullRequest,
    written: Option<&Proposed>,
) -> Result<(), ToolError> {
    if written.and_then(|written| written.body_digest.as_ref()) == Some(&body_digest(&pull.body)) {
        return Ok(());
    }
    let message = format!("people have edited the description of {}, so it stays", pull.url);
    let remedy =
        "say what is new with `comment` on the ticket; `push` keeps the verdict up to date";
    Err(ToolError::new(Code::Conflict, message, remedy))
}

fn body_digest(body: &str) -> String {
    digest(Description::substance(body).as_bytes())
}

/// The remote must have the branch at the judged commit, or the verdict would stand on other code.
async fn check_pushed(
    checkout: &Checkout,
    push: &git::Push<'_>,
    refs: &RemoteRefs,
) -> Result<(), ToolError> {
    let git::Push { branch, head, .. } = push;
    match refs.tip(branch) {
        Some(tip) if tip == head => Ok(()),
        Some(tip) if !checkout.repo.has_reached(std::slice::from_ref(head), tip).await => {
            let message = format!(
                "the remote's `{branch}` is at {}, with commits that this checkout lacks",
                tip.short()
            );
            let remedy = "ask a person to pull them into this checkout, then call `prove` again; \
                          or go on under a new name with `create_branch`";
            Err(ToolError::new(Code::Conflict, message, remedy))
        }
        _ => {
            let message = format!("the remote does not have `{branch}` at {}", head.short());
            Err(ToolError::new(Code::Conflict, message, "call `push` first").needing::<Push>())
        }
    }
}

/// qarail's own part of a pull request for the ticket `key`: the `proof`, and whose words follow.
pub(crate) fn opening(checkout: &Checkout, key: &TicketKey, proof: &str) -> String {
    // A description may become a commit's message, in which even a check's title could close an issue.
    let proof = without_closing_keywords(proof);
    format!(
        "{proof}\n\nqarail wrote the above. The automated agent `{}` wrote the rest, for ticket `{key}`. \
         A person decides whether it is merged.",
        checkout.context.agent().name(),
    )
}

async fn record(
    call: &Call,
    result: &OpenedPr,
    binding: Binding,
    text_digest: String,
) -> Result<(), ToolError> {
    let OpenedPr { branch, head, base, ticket, number, url, .. } = result;
    let pull_request = PullRequest {
        branch: branch.clone(),
        head: head.to_string(),
        base: base.clone(),
        ticket: ticket.to_string(),
        number: *number,
        url: url.clone(),
        opened: result.opened,
        existing: result.existing,
        verified: result.verified,
        verdict: result.verdict,
        proof: result.proof.clone(),
        external: Some(call.context().mode() == Mode::External),
    };
    if result.dry_run {
        return call.record(Event::DryRun(DryRun::OpenPr(pull_request))).await;
    }
    let proposal = Some(Proposed {
        head: head.clone(),
        base: base.clone(),
        number: *number,
        text_digest: Some(text_digest),
        body_digest: Some(body_digest(&result.body)),
    });
    let binding = Binding { ticket: Some(ticket.clone()), proposal, ..binding };
    let mut transaction = call.write().await?;
    transaction.put_binding(&binding).await?;
    call.record_in(&mut transaction, Event::Vcs(VcsEvent::OpenPr(pull_request))).await?;
    transaction.commit().await?;

    let note = match url {
        Some(url) => format!("Pull request: {url} (branch `{branch}`)"),
        None => format!("Ready for review: branch `{branch}` at {head}"),
    };
    let text = format!("{note}\n\n{}", result.proof);
    let noted = call.context().tickets()?.note(call.origin().await?, ticket, &text).await;
    if let Err(error) = noted {
        let error = ToolError::from(error);
        let message = format!("could not note `{note}` on {ticket}: {error}");
        let remedy = "call `open_pr` again; it never opens two";
        return Err(ToolError::new(error.code(), message, remedy));
    }
    Ok(())
}

impl fmt::Display for OpenedPr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { branch, base, ticket, title, body, .. } = self;
        let kind = if self.draft { "draft pull request" } else { "pull request" };
        match (self.number.zip(self.url.as_ref()), self.existing) {
            (Some((number, url)), true) => {
                return write!(f, "The {kind} #{number} is open already, and up to date: {url}");
            }
            (Some((number, url)), false) => {
                write!(f, "Opened {kind} #{number} for {ticket}: {url}")?
            }
            (None, _) => {
                let why = if self.dry_run {
                    "Dry run: nothing was opened."
                } else {
                    "Recorded the branch; the `local` backend opens nothing."
                };
                write!(
                    f,
                    "{why} The {kind} from `{branch}` to `{base}` would read:\n\n{title}\n\n{body}"
                )?;
            }
        }
        if !self.unfilled.is_empty() {
            write!(f, "\nLeft as the template has them: {}.", short_list(&self.unfilled))?;
        }
        Ok(())
    }
}
