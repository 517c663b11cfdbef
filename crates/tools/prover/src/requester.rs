//! Who asks the prover for work, and what the prover has of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use qarail_config::{Auth, Config, Variables, WebUrl};
use qarail_context::{Context, Redactor};
use qarail_exec::HttpClient;
use qarail_policy::{Agent, ControlEnvironment, Denial, Permit, WriteToTarget};
use qarail_stack::{Host, Redact};
use qarail_target::{Sessions, Target};

/// The person or the agent that the prover works for.
#[derive(Debug, Clone, Default)]
pub struct Requester {
    /// A folder of the repository.
    pub folder: PathBuf,
    /// Replaces the configuration of the base.
    pub config: Option<Config>,
    /// Their variables. Tests get only a few of them.
    pub variables: BTreeMap<String, String>,
    /// The project and the agent of a call. With none, the operator asks.
    pub context: Option<Context>,
    /// How far the operator trusts the change.
    pub trust: Trust,
}

/// What is known of the change that the operator has judged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Trust {
    /// An assistant has just written it. As for an agent, its code runs only if it can be confined.
    Unseen,
    /// The operator chose to run it.
    #[default]
    Chosen,
    /// A person has read it, so a compose file that it alters may run too.
    Reviewed,
}

impl Requester {
    /// The agent of `context`, with its project's configuration.
    pub fn of(context: &Context) -> Self {
        let variables = context.variables().iter();
        Self {
            folder: context.root().to_owned(),
            config: Some(context.config().clone()),
            variables: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            context: Some(context.clone()),
            trust: Trust::default(),
        }
    }
}

/// What the stacks of the context's own project work with.
pub fn stack_host(context: &Context) -> Host<'_> {
    Host {
        variables: context.variables(),
        store: context.store(),
        http: context.http(),
        redactor: Arc::new(Secrets::OfContext(context.clone())),
    }
}

/// A requester's rights and credentials, for calls to the application.
#[derive(Debug)]
pub(crate) struct Identity {
    pub(crate) agent: Agent,
    pub(crate) variables: Variables,
    pub(crate) http: HttpClient,
    pub(crate) secrets: Arc<Secrets>,
}

impl Identity {
    pub(crate) fn of(requester: &Requester, auth: &Auth) -> Self {
        let variables: Variables = requester.variables.clone().into_iter().collect();
        let (agent, secrets) = match &requester.context {
            Some(context) => (context.agent().clone(), Secrets::OfContext(context.clone())),
            None => {
                let redactor = Redactor::new(&variables, auth.credential_variables());
                (Agent::operator(), Secrets::Own(redactor))
            }
        };
        Self { agent, variables, http: HttpClient::default(), secrets: Arc::new(secrets) }
    }

    /// Leave to write to an application of the prover's own. Its data is thrown away, so a dry run
    /// changes nothing there either.
    pub(crate) fn write_to_own(&self) -> Result<Permit<WriteToTarget>, Denial> {
        self.agent.permit(WriteToTarget { is_dry_run: false, is_own_or_allowed: true })
    }

    /// The application at `url`.
    pub(crate) fn target<'a>(
        &'a self,
        url: WebUrl,
        auth: &'a Auth,
        sessions: Arc<Sessions>,
        writes: Result<Permit<WriteToTarget>, Denial>,
    ) -> Target<'a> {
        Target::builder()
            .url(url)
            .auth(auth)
            .variables(&self.variables)
            .http(&self.http)
            .control(self.agent.permit(ControlEnvironment))
            .writes(writes)
            .sessions(sessions)
            .on_credential(Box::new(|credential| self.secrets.learn(credential)))
            .build()
    }
}

/// The credentials that are known. A context's are shared, so that its replies are free of those
/// that the prover meets.
#[derive(Debug)]
pub(crate) enum Secrets {
    OfContext(Context),
    Own(Redactor),
}

impl Secrets {
    fn redactor(&self) -> &Redactor {
        match self {
            Self::OfContext(context) => context.redactor(),
            Self::Own(redactor) => redactor,
        }
    }
}

impl Redact for Secrets {
    fn learn(&self, secret: &str) {
        self.redactor().learn(secret);
    }

    fn redact(&self, text: &str) -> String {
        self.redactor().text(text)
    }
}
