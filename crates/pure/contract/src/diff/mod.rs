//! Comparing two descriptions.
//!
//! A [`Survey`] pairs their operations and the schemas in them, and notes each difference where it
//! finds it. Findings with one cause are then merged, traced back to the operations that they reach,
//! judged under a ruleset, and given witnesses.

mod alternatives;
mod cases;
mod causes;
mod discriminators;
mod endpoint;
mod finding;
mod matching;
mod messages;
mod operations;
mod pairs;
mod security;
mod values;
mod witness;

use std::fmt::Write;

use jiff::civil::Date;
use qarail_rules::{Ruleset, Waiver};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use self::causes::{Cause, Route};
pub use self::endpoint::UnknownEndpoint;
use self::finding::Finding;
use self::operations::{Site, Survey, template};
use self::pairs::Step;
use self::witness::Witnesses;
use crate::model::Spec;
use crate::report::{Change, Locations, Report};
use crate::sets::Side;

/// How many of the operations that a change reaches are named.
const AFFECTS_SHOWN: usize = 50;

/// What to ask of a [`diff`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// What counts as breaking.
    pub ruleset: Ruleset,
    /// Only the changes that reach this operation or path: `GET /orders`, or `/orders`.
    pub endpoint: Option<&'a str>,
    /// Whether to look for witnesses.
    pub witnesses: bool,
    /// Breaking changes that have been accepted.
    pub waivers: &'a [Waiver],
    /// The date, for sunsets and waivers. Without it no sunset has passed, and no waiver that
    /// expires holds.
    pub today: Option<Date>,
}

impl Options<'_> {
    /// Every change under `ruleset`, with witnesses.
    pub fn new(ruleset: Ruleset) -> Self {
        Self { ruleset, endpoint: None, witnesses: true, waivers: &[], today: None }
    }
}

/// Finds what changed from `old` to `new`, breaking changes first.
pub fn diff(old: &Spec, new: &Spec, options: &Options<'_>) -> Result<Report, UnknownEndpoint> {
    let specs = [old, new];
    let survey = Survey::of(specs, options.today);
    let asked = options.endpoint.map(|it| endpoint::select(it, &survey.operations)).transpose()?;
    let causes = survey.causes(options.ruleset, asked.as_deref());
    let names = survey.operations.iter().map(|it| format!("{} {}", it.method, it.path)).collect();
    let mut writer = Writer { specs, survey, names, ruleset: options.ruleset };

    // Ids and waivers go by the whole diff, so that narrowing it changes neither.
    let mut changes: Vec<_> =
        causes.iter().filter_map(|it| Some((it, writer.change(it, &it.route)?))).collect();
    changes.sort_by(|(_, a), (_, b)| a.place().cmp(&b.place()));
    let mut repeats = FxHashMap::default();
    changes.iter_mut().for_each(|(_, change)| change.id = identify(change, &mut repeats));
    let stale =
        crate::report::waive(changes.iter_mut().map(|(_, it)| it), options.waivers, options.today);

    let witnesses = Witnesses::new(specs);
    let shown = changes.into_iter().filter_map(|(cause, mut change)| {
        let route = if asked.is_some() { cause.asked.as_ref()? } else { &cause.route };
        if asked.is_some() {
            change =
                Change { id: change.id, waived: change.waived, ..writer.change(cause, route)? };
        }
        if change.breaking && options.witnesses {
            change.witness = writer.witness(route, &witnesses);
        }
        Some(change)
    });
    Ok(Report::new(specs, options.ruleset, shown.collect(), stale))
}

/// Puts causes into words.
struct Writer<'a> {
    specs: [&'a Spec; 2],
    survey: Survey<'a>,
    /// Each operation as `GET /path`.
    names: Vec<String>,
    ruleset: Ruleset,
}

impl Writer<'_> {
    fn change(&self, cause: &Cause, route: &Route) -> Option<Change> {
        let (site, finding, counted) = self.follow(route);
        let (kind, _) = finding.judge(site.role, counted, self.ruleset)?;
        let field = self.field(route, finding);
        let subject = match field.as_str() {
            "" => site.label.clone(),
            field => format!("{} field `{field}`", site.label),
        };
        let field = match site.name.as_deref() {
            Some(name) if field.is_empty() || field.starts_with('[') => format!("{name}{field}"),
            Some(name) => format!("{name}.{field}"),
            None => field,
        };
        let operation = self.survey.operations[site.operation];
        let [old, new] = Side::BOTH
            .map(|side| Some(self.specs[side].locate(finding.at[side].or(site.at[side])?)));
        let affects = cause.operations.iter().take(AFFECTS_SHOWN).map(|it| self.names[*it].clone());
        Some(Change {
            id: String::new(),
            kind,
            breaking: kind.breaks(self.ruleset),
            method: operation.method.clone(),
            path: operation.path.clone(),
            field: Some(field).filter(|field| !field.is_empty()),
            detail: format!("{subject} {}", finding.text),
            location: Locations { old, new },
            witness: None,
            waived: None,
            affected_count: cause.operations.len(),
            affects: affects.collect(),
        })
    }

    fn follow(&self, route: &Route) -> (&Site, &Finding, [bool; 2]) {
        match route {
            Route::Remark(index) => {
                let (site, finding) = &self.survey.remarks[*index];
                (site, finding, [true; 2])
            }
            Route::Schema { entry, end, finding, .. } => {
                let findings = &self.survey.node(end.direction, end.node).findings;
                (&self.survey.entries[*entry].site, &findings[*finding], end.counted)
            }
        }
    }

    /// The way into the value as a client would write it, such as `items[].total`.
    fn field(&self, route: &Route, finding: &Finding) -> String {
        let last = finding.property.clone().map(Step::Property);
        let mut steps = Vec::new();
        if let Route::Schema { steps: passed, end, .. } = route {
            steps.extend(
                passed
                    .iter()
                    .map(|(node, edge)| &self.survey.node(end.direction, *node).edges[*edge].step),
            );
        }
        steps.into_iter().chain(&last).fold(String::new(), |mut field, step| {
            let dot = if field.is_empty() { "" } else { "." };
            _ = match step {
                Step::Stay => Ok(()),
                Step::Property(name) if name.is_empty() => write!(field, r#"{dot}"""#),
                Step::Property(name) => write!(field, "{dot}{name}"),
                Step::Other(_) => write!(field, "{dot}*"),
                Step::Item { position: 0, is_last: true } => write!(field, "[]"),
                Step::Item { position, is_last: true } => write!(field, "[{position}..]"),
                Step::Item { position, .. } => write!(field, "[{position}]"),
                Step::Content => write!(field, "(content)"),
            };
            field
        })
    }

    fn witness(
        &mut self,
        route: &Route,
        witnesses: &Witnesses<'_>,
    ) -> Option<crate::report::Witness> {
        let Route::Schema { entry, steps, end, finding: place } = route else { return None };
        let (site, finding, counted) = self.follow(route);
        let (_, side) = finding.judge(site.role, counted, self.ruleset)?;
        let notation = self.survey.entries[*entry].notation;
        let graph = self.survey.graph(end.direction);
        let value = graph.candidate(steps, end.node, *place, side, notation)?;
        witnesses.confirm(&self.survey.entries[*entry], value, side)
    }
}

/// An id made of what the change is and where it is listed, and so the same wherever lines move.
fn identify(change: &Change, repeats: &mut FxHashMap<String, usize>) -> String {
    let Change { kind, method, path, detail, .. } = change;
    let text = format!("{kind} {method} {} {detail}", template(path));
    // Two alternatives of a union can change in the same words.
    let repeat = repeats.entry(text.clone()).and_modify(|count| *count += 1).or_default();
    let digest = Sha256::digest(format!("{repeat} {text}"));
    digest[..6].iter().fold("chg-".to_owned(), |id, byte| format!("{id}{byte:02x}"))
}
