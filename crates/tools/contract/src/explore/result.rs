//! What `explore` reports.

use std::collections::BTreeMap;
use std::fmt;

use qarail_checks::{ANONYMOUS, FRESH, Step, TokenPlace, is_json};
use qarail_context::{Call, ToolError};
use qarail_explore::{Exploration, Finding, Kind, Noise, Settings, Stop, Unreached};
use qarail_proof::show::printable;
use qarail_prover::checks;
use qarail_store::ArtifactUri;
use qarail_store::event::{self, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::credential_in;
use crate::evidence::truncate_to_fit;

/// How many unreached operations the text lists.
const MAX_UNREACHED_IN_TEXT: usize = 10;

/// The result of [`Explore`](super::Explore).
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Explored {
    /// How many operations there are, without those that were excluded.
    pub operations: usize,
    /// How many of them gave a success.
    pub reached: usize,
    /// How many requests were sent.
    pub requests: u32,
    /// Give this as `seed` to send the same requests again.
    pub seed: u32,
    /// One for each cause, the gravest first. They quote the app's replies, which are untrusted.
    pub findings: Vec<ExploredFinding>,
    /// How many findings there are, listed or not.
    pub finding_count: usize,
    /// The operations that gave no success, and so were hardly tested. `values` may open them.
    pub unreached: Vec<Unreached>,
    /// What was seen and is no finding.
    pub noise: Noise,
    /// Why the API could not be explored, or not to the end. No finding then means nothing.
    pub failure: Option<String>,
    /// What limits the worth of this result.
    pub warnings: Vec<String>,
    /// Whether a list was cut, or later findings lack their steps.
    pub truncated: bool,
}

/// A defect.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ExploredFinding {
    /// What sort of defect it is.
    pub kind: Kind,
    /// The operation that is at fault, such as `GET /orders/{id}`.
    pub endpoint: String,
    /// What is wrong.
    pub summary: String,
    /// Whether it is about access, and so must not be published.
    pub restricted: bool,
    /// The fewest requests that show it. The last one is answered wrongly.
    pub steps: Vec<ExploredStep>,
    /// Sends the last request again, to the objects of its replay. It reads a token from `$TOKEN`.
    pub curl: String,
    /// Other operations and changes that seem to have the same cause.
    pub also: Vec<String>,
    /// The address of the stored check.
    pub uri: Option<ArtifactUri>,
}

/// One request. `{{name}}` in it stands for what an earlier one has saved.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ExploredStep {
    /// Such as `GET`.
    pub method: String,
    /// With its query.
    pub path: String,
    /// The role that sends it, `anonymous`, or null for the caller whose headers were given.
    pub role: Option<String>,
    /// Its JSON, or else its text.
    pub body: Option<Value>,
    /// Its headers, other than a content type of JSON.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The values of its response that later steps use, as JSON pointers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub save: BTreeMap<String, String>,
}

impl Explored {
    /// Stores the findings of `exploration`, if they `are_stored`, and words the result.
    pub(super) async fn new(
        call: &Call,
        exploration: Exploration,
        settings: &Settings,
        are_stored: bool,
        warnings: Vec<String>,
    ) -> Result<Self, ToolError> {
        let Exploration { operations, unreached, locked_out, requests, findings, noise, stop } =
            exploration;
        let mut explored = Self {
            operations,
            reached: operations - unreached.len(),
            requests,
            seed: settings.seed,
            findings: findings
                .iter()
                .enumerate()
                .map(|(index, finding)| ExploredFinding::new(finding, index, settings))
                .collect(),
            finding_count: findings.len(),
            unreached,
            noise,
            failure: None,
            warnings,
            truncated: false,
        };
        match stop {
            Some(Stop::Failure(failure)) => explored.failure = Some(failure),
            Some(stop) => explored.warnings.insert(0, format!("{stop} before all was tried")),
            None => {}
        }
        if locked_out > explored.reached {
            explored.failure.get_or_insert_with(|| format!("{locked_out} operations answered 401, so a login is missing or was not accepted"));
        } else if explored.reached == 0 {
            explored.failure.get_or_insert_with(|| "no operation gave a success".to_owned());
        }
        if are_stored {
            explored.store(call, findings).await?;
        }
        if !call.agent().is_operator() {
            explored.fit_to_a_reply();
        }
        Ok(explored)
    }

    async fn store(&mut self, call: &Call, findings: Vec<Finding>) -> Result<(), ToolError> {
        let conditions = checks::conditions(call).await?;
        for (shown, finding) in self.findings.iter_mut().zip(findings) {
            if !finding.observed.is_empty() {
                let is_about_access = finding.kind == Kind::Access;
                let saved = checks::save_found(
                    call,
                    &finding.check,
                    &conditions,
                    finding.observed,
                    is_about_access,
                )
                .await?;
                self.warnings.extend(saved.warning);
                shown.uri = Some(saved.uri);
            }
        }
        let public = self.findings.iter().filter(|finding| !finding.restricted);
        let findings = public.map(|finding| event::Sighting {
            kind: finding.kind.to_string(),
            endpoint: finding.endpoint.clone(),
            summary: finding.summary.clone(),
        });
        let Self { operations, reached, requests, seed, .. } = *self;
        call.record(Event::Exploration(event::Exploration {
            operations,
            reached,
            requests,
            seed,
            findings: findings.collect(),
        }))
        .await
    }

    /// The first findings stay whole, and the rest keep what it takes to file them.
    fn fit_to_a_reply(&mut self) {
        let mut room: usize = 14_000;
        for finding in &mut self.findings {
            finding.also.truncate(5);
            room = room.saturating_sub(serde_json::to_string(finding).map_or(0, |json| json.len()));
            if room == 0 {
                finding.steps.clear();
                finding.curl.clear();
                finding.also.clear();
                self.truncated = true;
            }
        }
        self.truncated |= truncate_to_fit(&mut self.findings, 29_000);
        self.truncated |= truncate_to_fit(&mut self.unreached, 6_000);
        self.truncated |= truncate_to_fit(&mut self.warnings, 2_000);
    }

    /// One sentence with the counts.
    pub fn headline(&self) -> String {
        let Self { operations, reached, requests, seed, finding_count, .. } = self;
        format!(
            "Findings: {finding_count}. Reached {reached} of {operations} operations with {requests} requests (seed {seed})."
        )
    }
}

impl ExploredFinding {
    /// `index` makes its names differ from those of the other findings.
    fn new(finding: &Finding, index: usize, settings: &Settings) -> Self {
        let word = format!("{:03x}{:03x}", settings.seed & 0xfff, index & 0xfff);
        let mut last = finding.last_sent.clone();
        let whose_token = last.role.as_ref().map(|role| format!(" # as {}", printable(role)));
        if let Some(place) = withhold_given_credential(&mut last, settings) {
            // The line of a step that has a role reads its token from `$TOKEN`.
            last.role = Some("given".to_owned());
            last.token_place = place;
        }
        Self {
            kind: finding.kind,
            endpoint: finding.endpoint.clone(),
            summary: finding.summary.clone(),
            restricted: finding.kind == Kind::Access,
            steps: finding
                .check
                .steps
                .iter()
                .map(|step| ExploredStep::new(step, &word, settings))
                .collect(),
            curl: last.curl(&settings.address) + &whose_token.unwrap_or_default(),
            also: finding.also.clone(),
            uri: None,
        }
    }
}

/// Takes a credential that was given as a header out of `step`, and returns where it was.
fn withhold_given_credential(step: &mut Step, settings: &Settings) -> Option<TokenPlace> {
    let mut given = settings.callers.iter().flat_map(|caller| &caller.headers);
    let (name, value) = given.find(|header| credential_in(*header).is_some())?;
    step.request.headers().get(&name.to_lowercase())?;
    let scheme =
        value.as_str()?.rsplit_once(' ').filter(|_| name.eq_ignore_ascii_case("authorization"));
    let place = TokenPlace::header(&format!("{name}: {}", scheme.map_or("", |(scheme, _)| scheme)));
    step.request.withhold_credentials(&place);
    Some(place)
}

impl ExploredStep {
    fn new(step: &Step, word: &str, settings: &Settings) -> Self {
        let mut step = step.clone();
        let is_given_caller = withhold_given_credential(&mut step, settings).is_some();
        let fill = |text: &str| {
            text.replace(FRESH, word)
                .replace("%7B%7Bfresh%7D%7D", word)
                .replace("%7B%7B", "{{")
                .replace("%7D%7D", "}}")
        };
        let request = &step.request;
        let mut headers: BTreeMap<_, _> =
            request.headers().iter().map(|(name, value)| (name.clone(), fill(value))).collect();
        let mut body = request.body().map(|text| Value::from(fill(text)));
        if headers.get("content-type").is_some_and(|media_type| is_json(media_type))
            && let Some(Ok(json @ (Value::Object(_) | Value::Array(_)))) =
                request.body().map(|text| serde_json::from_str(&fill(text)))
        {
            headers.remove("content-type");
            body = Some(json);
        }
        Self {
            method: request.method().to_string(),
            path: fill(&request.path_and_query()),
            role: step
                .role
                .clone()
                .or_else(|| if is_given_caller { None } else { Some(ANONYMOUS.to_owned()) }),
            body,
            headers,
            save: step.save.clone(),
        }
    }
}

impl fmt::Display for ExploredStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)?;
        for (name, value) in &self.headers {
            write!(f, " [{name}: {value}]")?;
        }
        if let Some(body) = &self.body {
            write!(f, " {body}")?;
        }
        if let Some(role) = &self.role {
            write!(f, " (as {role})")?;
        }
        for (name, pointer) in &self.save {
            write!(f, " -> {{{{{name}}}}} is its {pointer}")?;
        }
        Ok(())
    }
}

impl fmt::Display for ExploredFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let restricted = if self.restricted { ", restricted" } else { "" };
        write!(
            f,
            "[{}{restricted}] {}: {}",
            self.kind,
            printable(&self.endpoint),
            printable(&self.summary)
        )?;
        for (number, step) in (1..).zip(&self.steps) {
            write!(f, "\n  {number}. {}", printable(&step.to_string()))?;
        }
        if !self.curl.is_empty() {
            write!(f, "\n  {}", printable(&self.curl))?;
        }
        if let Some(first) = self.also.first() {
            write!(f, "\n  Also in {}", printable(first))?;
            if self.also.len() > 1 {
                write!(f, " and {} more", self.also.len() - 1)?;
            }
        }
        if let Some(uri) = &self.uri {
            write!(f, "\n  Stored as {uri}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Explored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.headline())?;
        if let Some(failure) = &self.failure {
            write!(f, "\nIt could not be explored to the end: {}.", printable(failure))?;
        }
        for finding in &self.findings {
            write!(f, "\n\n{finding}")?;
        }
        if !self.findings.is_empty() {
            writeln!(f)?;
        }
        for Unreached { endpoint, why, .. } in self.unreached.iter().take(MAX_UNREACHED_IN_TEXT) {
            write!(f, "\nNot reached: {}: {}", printable(endpoint), printable(why))?;
        }
        let unlisted = (self.operations - self.reached).saturating_sub(MAX_UNREACHED_IN_TEXT);
        if unlisted > 0 {
            write!(f, "\nNot reached: {unlisted} more, which the JSON lists.")?;
        }
        let noise = self.noise.to_string();
        if !noise.is_empty() {
            write!(f, "\nNot listed, as noise: {noise}.")?;
        }
        for warning in &self.warnings {
            write!(f, "\nWarning: {}", printable(warning))?;
        }
        Ok(())
    }
}
