//! Comparing two descriptions.
//!
//! [`Differences`] pairs their operations and the schemas in them, and notes each difference where
//! it finds it. Findings with one cause are then merged, traced back to the operations that they
//! reach, judged under a ruleset, and given witnesses.

mod alternatives;
mod cases;
mod causes;
mod discriminators;
mod endpoint;
mod extras;
mod finding;
mod matching;
mod messages;
mod operations;
mod overlaps;
mod pairs;
mod security;
mod servers;
mod spread;
mod tags;
mod values;
mod view;
mod waivers;
mod witness;
mod xml;

use std::fmt::Write;

use jiff::civil::Date;
use qarail_fault::{StopFlag, Stopped};
use qarail_rules::{Ruleset, Waiver};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use self::causes::{Cause, Route};
pub use self::endpoint::UnknownEndpoint;
use self::finding::Finding;
use self::operations::{Differences, Entry, Site, template};
use self::pairs::Step;
use self::witness::{Budget, Candidate};
use crate::model::Spec;
use crate::report::{Change, Locations, Report, Witness};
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
    /// Whether to look for a [`Witness`] of each breaking change.
    pub witnesses: bool,
    /// Breaking changes that have been accepted.
    pub waivers: &'a [Waiver],
    /// Whether to waive every change that is [`additive`](Change::additive).
    pub accept_additive: bool,
    /// The date, for sunsets and waivers. Without it no sunset has passed, and no waiver that
    /// expires holds.
    pub today: Option<Date>,
}

impl Options<'_> {
    /// Every change under `ruleset`, with witnesses.
    pub fn new(ruleset: Ruleset) -> Self {
        Self {
            ruleset,
            endpoint: None,
            witnesses: true,
            waivers: &[],
            accept_additive: false,
            today: None,
        }
    }
}

/// Finds what changed from `old` to `new`, breaking changes first.
pub fn diff(old: &Spec, new: &Spec, options: &Options<'_>) -> Result<Report, UnknownEndpoint> {
    compare([old, new], options, &StopFlag::default())
}

/// Like [`diff`], but ends soon after `stop` is raised, and then has no result.
pub fn diff_until(
    old: &Spec,
    new: &Spec,
    options: &Options<'_>,
    stop: &StopFlag,
) -> Result<Result<Report, UnknownEndpoint>, Stopped> {
    let outcome = compare([old, new], options, stop);
    stop.check()?;
    Ok(outcome)
}

/// Every long loop is cut short once `stop` is raised, so the outcome then means nothing.
fn compare(
    specs: [&Spec; 2],
    options: &Options<'_>,
    stop: &StopFlag,
) -> Result<Report, UnknownEndpoint> {
    let differences = Differences::of(specs, options.today, stop);
    let asked = match options.endpoint {
        Some(endpoint) => Some(endpoint::select(endpoint, &differences.operations)?),
        None => None,
    };
    let causes = differences.causes(options.ruleset, asked.as_deref());
    let names = differences
        .operations
        .iter()
        .map(|operation| format!("{} {}", operation.method, operation.path))
        .collect();
    let mut writer = Writer { specs, differences, names, ruleset: options.ruleset };

    // Ids and waivers go by the whole diff, so that narrowing it changes neither.
    let mut changes = Vec::new();
    for cause in causes.iter().take_while(|_| !stop.is_raised()) {
        if let Some(change) = writer.change(cause, &cause.route) {
            changes.push((cause, change));
        }
    }
    changes.sort_by(|(_, a), (_, b)| a.sort_key().cmp(&b.sort_key()));
    let mut repeats = FxHashMap::default();
    for (_, change) in &mut changes {
        change.id = identify(change, &mut repeats);
    }
    let stale = waivers::apply(
        options.waivers,
        options.today,
        &mut changes,
        &writer.differences.operations,
    );

    if options.accept_additive {
        for (_, change) in changes.iter_mut().filter(|(_, change)| change.additive) {
            change.waived.get_or_insert_with(|| "additive changes are accepted".into());
        }
    }

    let mut shown = Vec::new();
    let mut wanting_witness = Vec::new();
    for (cause, mut change) in changes {
        let mut route = &cause.route;
        if asked.is_some() {
            // A narrowed diff describes the change as the operations that were asked about see it.
            let Some(from_asked) = &cause.asked else { continue };
            let Some(seen) = writer.change(cause, from_asked) else { continue };
            route = from_asked;
            change = Change { id: change.id, waived: change.waived, ..seen };
        }
        if change.breaking && options.witnesses {
            wanting_witness.push((shown.len(), route));
        }
        shown.push(change);
    }
    let digests = writer.differences.graphs[0].sets.schema_digests();
    let mut budget = Budget::new();
    let candidates = wanting_witness
        .into_iter()
        .take_while(|_| !stop.is_raised())
        .filter_map(|(change, route)| writer.candidate(change, route, &mut budget));
    for candidate in witness::confirmed(specs, &digests, candidates, stop) {
        shown[candidate.change].witness = Some(candidate.witness);
    }
    Ok(Report::new(specs, options.ruleset, shown, stale))
}

/// Puts causes into words.
struct Writer<'a> {
    specs: [&'a Spec; 2],
    differences: Differences<'a>,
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
        let operation = self.differences.operations[site.operation];
        let [old, new] = Side::BOTH
            .map(|side| Some(self.specs[side].locate(finding.at[side].or(site.at[side])?)));
        let affects =
            cause.operations.iter().take(AFFECTS_SHOWN).map(|index| self.names[*index].clone());
        Some(Change {
            id: String::new(),
            kind,
            breaking: kind.breaks(self.ruleset),
            additive: kind.breaks(self.ruleset) && finding.only_adds(kind, counted),
            method: operation.method.clone(),
            path: operation.path.clone(),
            field: if field.is_empty() { None } else { Some(field) },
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
                let (site, finding) = &self.differences.remarks[*index];
                (site, finding, [true; 2])
            }
            Route::Schema { entry, end, finding, .. } => {
                let findings = &self.differences.node(end.direction, end.node).findings;
                (&self.differences.entries[*entry].site, &findings[*finding], end.counted)
            }
        }
    }

    /// The way into the value as a client would write it, such as `items[].total`.
    fn field(&self, route: &Route, finding: &Finding) -> String {
        let mut field = String::new();
        if let Route::Schema { hops, end, .. } = route {
            for hop in hops {
                let node = self.differences.node(end.direction, hop.node);
                push_step(&mut field, &node.edges[hop.edge].step);
            }
        }
        if let Some(property) = &finding.property {
            push_step(&mut field, &Step::Property(property.clone()));
        }
        field
    }

    fn candidate(
        &mut self,
        change: usize,
        route: &Route,
        budget: &mut Budget,
    ) -> Option<Candidate> {
        let Route::Schema { entry, hops, end, finding: place } = route else { return None };
        let (site, finding, counted) = self.follow(route);
        let (_, side) = finding.judge(site.role, counted, self.ruleset)?;
        let Entry { schemas, notation, .. } = self.differences.entries[*entry];
        let graph = self.differences.graph(end.direction);
        graph.sets.ration(Some(budget.allowance(*entry)?));
        let value = graph.candidate(hops, end.node, *place, side, notation);
        budget.settle(*entry, graph.sets.ration(None).unwrap_or(0));
        let witness = Witness { value: value?, valid_in: side };
        Some(Candidate { change, witness, schemas, direction: end.direction })
    }
}

fn push_step(field: &mut String, step: &Step) {
    let dot = if field.is_empty() { "" } else { "." };
    // Writing to a `String` cannot fail.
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
}

/// An id made of what the change is and where it is listed, and so the same wherever lines move.
fn identify(change: &Change, repeats: &mut FxHashMap<String, usize>) -> String {
    let Change { kind, method, path, detail, .. } = change;
    let text = format!("{kind} {method} {} {detail}", template(path));
    // Two alternatives of a union can change in the same words.
    let repeat = repeats.entry(text.clone()).and_modify(|count| *count += 1).or_default();
    let digest = Sha256::digest(format!("{repeat} {text}"));
    let mut id = "chg-".to_owned();
    for byte in &digest[..6] {
        _ = write!(id, "{byte:02x}");
    }
    id
}
