//! The `diff_openapi` tool.

use std::fmt;

use bon::Builder;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError, page};
use qarail_contract::{Change, Options, Report, diff_until};
use qarail_exec::heavy;
use qarail_rules::Ruleset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec;

/// A longer witness would crowd other changes out of the reply.
const MAX_WITNESS_BYTES: usize = 12_000;
const MAX_CHANGES_BYTES: usize = 34_000;

/// Compare two OpenAPI documents, breaking changes first. By default: the repository's spec against
/// the one that the running app serves, so each change is drift. Confirm one with `check_contract`.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct DiffOpenapi {
    /// The old document: a path, a URL or git's REV:PATH. Default: the repository's spec.
    pub spec_a: Option<String>,
    /// The new one, likewise. Default: the running app's.
    pub spec_b: Option<String>,
    /// List only breaking changes.
    #[serde(default)]
    #[builder(default)]
    pub only_breaking: bool,
    /// wire: do old clients still work? declared: is all that was documented kept? Default: the
    /// project's, else declared for drift and wire for two versions.
    pub ruleset: Option<Ruleset>,
    /// Only changes that reach `GET /path` or `/path`.
    pub endpoint: Option<String>,
    /// Changes to list; 200 by default.
    pub limit: Option<Bounded<1, 10_000>>,
    /// Changes to skip.
    #[serde(default)]
    #[builder(default)]
    pub offset: usize,
}

/// The result of [`DiffOpenapi`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Differences {
    /// One page of the changes, with the counts of them all.
    #[serde(flatten)]
    pub report: Report,
    /// The `offset` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

impl Tool for DiffOpenapi {
    const NAME: &str = "diff_openapi";
    const EFFECT: Effect = Effect::Reads;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "lower `limit`, or name an `endpoint`";
    type Output = Differences;

    async fn run(self, call: &Call) -> Result<Differences, ToolError> {
        let old = self.spec_a.as_deref().unwrap_or(call.config().target.layout.spec());
        let new = async {
            match &self.spec_b {
                Some(address) => spec::load_confined(call, address).await,
                None => spec::load_confined(call, &spec::live_address(call).await?).await,
            }
        };
        let (old, new) = tokio::join!(spec::load_confined(call, old), new);
        let old = old?;
        let new = new?;

        let published = call.config().target.layout.spec();
        let is_drift =
            self.spec_b.is_none() && self.spec_a.as_deref().is_none_or(|old| old == published);
        let usual = if is_drift { Ruleset::Declared } else { Ruleset::Wire };
        let ruleset = self.ruleset.or(call.config().contract.ruleset).unwrap_or(usual);
        let call = call.clone();
        heavy(move |stop| {
            let mut options = Options::new(ruleset);
            options.endpoint = self.endpoint.as_deref();
            options.waivers = &call.config().contract.waivers;
            options.accept_additive = call.config().contract.accept_additive;
            options.today = Some(TimeZone::UTC.to_datetime(Timestamp::now()).date());
            Ok(self.page_of(diff_until(&old, &new, &options, stop)??))
        })
        .await
    }
}

impl DiffOpenapi {
    fn page_of(&self, mut report: Report) -> Differences {
        if self.only_breaking {
            report.changes.retain(|change| change.breaking);
        }
        let count = report.changes.len();
        let limit = self.limit.map_or(200, Bounded::get) as usize;
        let asked = report.changes.drain(..).skip(self.offset).take(limit);
        report.changes = page::items_within(asked.map(without_long_witness), MAX_CHANGES_BYTES);
        keep_first_warnings(&mut report.warnings);
        let end = self.offset.saturating_add(report.changes.len());
        let next_offset = if end < count { Some(end) } else { None };
        Differences { report, next_offset }
    }
}

/// The warnings come with every page, and must not push any of its changes out of the reply.
fn keep_first_warnings(warnings: &mut Vec<String>) {
    const ROOM: usize = 3_500;
    let count = warnings.len();
    *warnings = page::items_within(std::mem::take(warnings), ROOM);
    if warnings.len() < count {
        warnings.push(format!("{} more warnings; `qarail diff` lists all", count - warnings.len()));
    }
}

fn without_long_witness(mut change: Change) -> Change {
    change.witness.take_if(|witness| witness.value.to_string().len() > MAX_WITNESS_BYTES);
    change
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = &self.report;
        write!(f, "{}, from {} to {}.", report.summary(), report.spec_a, report.spec_b)?;
        for change in &report.changes {
            write!(f, "\n{change}")?;
        }
        for warning in &report.warnings {
            write!(f, "\nwarning: {warning}")?;
        }
        page::write_more(f, self.next_offset)
    }
}
