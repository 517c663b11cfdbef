//! The `explore` tool.

mod description;
mod live;
mod result;

use std::time::Duration;

use bon::Builder;
use qarail_checks::TokenPlace;
use qarail_config::WebUrl;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError};
use qarail_contract::model::{Place, Scheme};
use qarail_explore::{Caller, Settings, Writes};
use qarail_policy::{ControlEnvironment, Denial, WriteToTarget};
use qarail_target::Target;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::description::USUAL_PATHS;
use self::live::Live;
pub use self::result::{Explored, ExploredFinding, ExploredStep};

const DEFAULT_REQUESTS: u32 = 12_000;
const DEFAULT_SECONDS: u32 = 40;
/// Beyond its own time, for loading the description and storing the findings.
const GRACE: Duration = Duration::from_secs(60);

/// Find defects in the running app (see `spin_up`) unaided: crashes, replies that break the spec, writes
/// that are lost or wipe a field, and what strangers can read. Each finding is replayed and shrunk, and
/// has a `uri` to cite as `test_output` evidence in `emit_envelope`. It changes only what it makes.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Explore {
    /// The app's address. Default, and for agents the only one allowed: the configured target.
    pub url: Option<String>,
    /// Path, URL or REV:PATH. Default: the repository's spec, or else the app's.
    pub spec: Option<String>,
    /// Headers to send, by name. To log in, prefer the configured roles.
    #[builder(default)]
    pub headers: Map<String, Value>,
    /// Values for parameters and fields, by name, to get to what was `unreached`.
    #[builder(default)]
    pub values: Map<String, Value>,
    /// Operations to leave out, such as `POST /emails` or `/admin/*`.
    #[builder(default)]
    pub exclude: Vec<String>,
    /// The most requests to send. Default 12000.
    pub requests: Option<Bounded<1, 1_000_000>>,
    /// The most seconds to take. Default 40.
    pub seconds: Option<Bounded<1, 7200>>,
    /// The same seed on the same data sends the same requests. Default: a new one.
    pub seed: Option<u32>,
}

impl Tool for Explore {
    const NAME: &str = "explore";
    const EFFECT: Effect = Effect::Overwrites;
    const OWN_THREAD: bool = true;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "`exclude` the operations that you have seen";
    const UNTRUSTED: &[&str] = &["findings", "unreached"];
    type Output = Explored;

    fn notices(explored: &Explored) -> Vec<String> {
        if explored.failure.is_some() {
            vec![
                "It was not explored to the end, so the lack of a finding means nothing."
                    .to_owned(),
            ]
        } else {
            Vec::new()
        }
    }

    fn deadline(&self) -> Duration {
        self.time() + GRACE
    }

    async fn run(self, call: &Call) -> Result<Explored, ToolError> {
        for value in self.headers.iter().filter_map(credential_in) {
            call.context().redactor().learn(value);
        }
        let Application { target, is_configured, writes } = self.application(call).await?;
        let mut warnings = Vec::new();
        let callers = self.callers(call, &target, is_configured, &mut warnings).await?;
        let spec =
            description::find(call, self.spec.as_deref(), &target, is_configured, callers.first())
                .await?;
        for credential in spec.operations().iter().flat_map(|it| it.security.iter().flatten()) {
            if let Scheme::ApiKey(Place::Header, name) = &credential.scheme
                && let Some((_, Value::String(value))) =
                    self.headers.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))
            {
                call.context().redactor().learn(value.rsplit(' ').next().unwrap_or(value));
            }
        }
        warnings.extend(spec.warnings().iter().cloned());
        if let Err(denial) = &writes {
            let remedy = if call.agent().is_operator() && !call.context().is_dry_run() {
                "`--allow-writes` lets it make and change objects of its own".to_owned()
            } else {
                ToolError::from(denial.clone()).remedy().to_owned()
            };
            warnings.push(format!("only reads were sent: {remedy}"));
        }

        let url = target.url().as_url();
        let settings = Settings {
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..1_000_000)),
            requests: self.requests.map_or(DEFAULT_REQUESTS, Bounded::get),
            address: target.url().to_string(),
            host: url.host_str().unwrap_or_default().to_owned(),
            base_path: url.path().to_owned(),
            token_place: call.config().target.auth.token_header.as_deref().map(TokenPlace::header),
            callers,
            writes: writes.unwrap_or_default(),
            exclude: self.exclude.clone(),
            values: self.values.clone(),
        };
        let mut live = Live::new(call, target, self.time());
        let exploration = qarail_explore::explore(&spec, &settings, &mut live).await?;
        Explored::new(call, exploration, &settings, is_configured, warnings).await
    }
}

/// What is explored.
struct Application<'a> {
    target: Target<'a>,
    /// Whether it is the project's target. Only that is given the project's credentials, and only
    /// its findings are stored.
    is_configured: bool,
    writes: Result<Writes, Denial>,
}

impl Explore {
    fn time(&self) -> Duration {
        Duration::from_secs(self.seconds.map_or(DEFAULT_SECONDS, Bounded::get).into())
    }

    async fn application<'a>(&self, call: &'a Call) -> Result<Application<'a>, ToolError> {
        let context = call.context();
        let url: Option<WebUrl> = self.url.as_deref().map(str::parse).transpose()?;
        if let Some(url) = &url
            && call.agent().is_operator()
        {
            let write = WriteToTarget {
                is_dry_run: context.is_dry_run(),
                is_own_or_allowed: context.may_write_anywhere(),
            };
            let permit = call.permit(write);
            let writes = permit.as_ref().map(|_| Writes::WhatItMakes).map_err(Denial::clone);
            let target = Target::builder()
                .url(url.clone())
                .auth(&call.config().target.auth)
                .variables(context.variables())
                .http(context.http())
                .control(call.permit(ControlEnvironment))
                .writes(permit)
                .build();
            return Ok(Application { target, is_configured: false, writes });
        }

        let target = call.target().await?;
        if url.is_some_and(|url| !is_same(&url, target.url())) {
            let remedy = "leave `url` out, or have the operator run `qarail explore URL`";
            return Err(Denial::new(
                "target_only",
                "`url` is not the address of the target".to_owned(),
                remedy,
            )
            .into());
        }
        let allowed =
            if context.is_external() { Writes::WhatItMakes } else { Writes::AlsoSettings };
        Ok(Application {
            target,
            is_configured: true,
            writes: context.write_to_target().map(|_| allowed),
        })
    }

    /// Each role that can log in, with the given headers.
    async fn callers(
        &self,
        call: &Call,
        target: &Target<'_>,
        is_configured: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Caller>, ToolError> {
        let roles = call.config().target.auth.role_names();
        let brings_credential = self.headers.iter().any(|header| credential_in(header).is_some());
        let with_headers = vec![Caller { role: None, headers: self.headers.clone() }];
        // A header that cannot be sent is an error now, and not a failure of every request.
        description::step("/", with_headers.first())?;
        if !is_configured || roles.is_empty() || brings_credential {
            return Ok(with_headers);
        }
        if let Err(denial) = call.permit(ControlEnvironment) {
            warnings.push(format!("no role was used: {denial}"));
            return Ok(with_headers);
        }

        let mut callers = Vec::new();
        let mut failure = None;
        for role in roles {
            match target.log_in(role).await {
                Ok(_) => callers
                    .push(Caller { role: Some(role.to_owned()), headers: self.headers.clone() }),
                Err(error) => {
                    warnings.push(format!("the role `{role}` was left out: {error}"));
                    failure.get_or_insert(error);
                }
            }
        }
        match failure {
            Some(error) if callers.is_empty() => Err(error.into()),
            _ => Ok(callers),
        }
    }
}

fn is_same(a: &WebUrl, b: &WebUrl) -> bool {
    a.to_string() == b.to_string()
}

/// The secret part of a header, if it carries a credential.
fn credential_in<'a>((name, value): (&String, &'a Value)) -> Option<&'a str> {
    const SIGNS: [&str; 8] =
        ["auth", "cookie", "jwt", "key", "password", "secret", "session", "token"];
    let is_credential = SIGNS.iter().any(|sign| name.to_lowercase().contains(sign));
    value.as_str()?.rsplit(' ').next().filter(|_| is_credential)
}
