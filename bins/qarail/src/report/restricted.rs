//! Taking security findings out, with all that would give one away. Where it is in doubt, it goes.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use qarail_config::Tracker;
use qarail_context::ToolError;
use qarail_envelope::Envelope;
use qarail_store::Entry;
use qarail_tracker::TicketKey;
use serde_json::Value;

use super::activity::{Activity, field, ticket_of};

/// The tools with which an agent looks for a defect, before there is a finding to tie the call to.
const PROBES: [&str; 6] = [
    "http_request",
    "impersonate",
    "check_contract",
    "generate_contract_test",
    "run_test",
    "put_artifact",
];

/// Phrases that give a restricted finding away. They match in any case and with any separators.
pub(super) struct Secrets(AhoCorasick);

impl Secrets {
    fn new<'a>(phrases: impl IntoIterator<Item = &'a String>) -> Result<Self, ToolError> {
        let phrases = phrases.into_iter().map(|it| words(it)).filter(|it| !it.trim().is_empty());
        AhoCorasick::new(phrases).map(Self).map_err(ToolError::internal)
    }

    pub(super) fn are_in(&self, text: &str) -> bool {
        self.0.patterns_len() > 0 && self.0.is_match(&words(text))
    }

    fn are_within(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.are_in(text),
            Value::Array(items) => items.iter().any(|item| self.are_within(item)),
            Value::Object(members) => members.values().any(|member| self.are_within(member)),
            _ => false,
        }
    }
}

/// The runs of letters and of digits in `text`, in lower case, each between single spaces.
fn words(text: &str) -> String {
    let (mut words, mut last) = (String::with_capacity(text.len() + 2), None);
    for c in text.chars() {
        let class = c.is_alphanumeric().then(|| c.is_numeric());
        if class.is_some() {
            words.extend((class != last).then_some(' ').into_iter().chain(c.to_lowercase()));
        }
        last = class;
    }
    words + " "
}

/// Removes restricted findings, their tickets and the work on them. Returns what no text may say.
pub(super) fn take_out(activity: &mut Activity, tracker: &Tracker) -> Result<Secrets, ToolError> {
    let project = tracker.security_project.as_deref().unwrap_or("SEC").trim();
    let keys = restricted_keys(activity, project);
    let findings = take_findings(activity, &keys);

    let mut phrases: Vec<_> = keys.iter().map(ToString::to_string).collect();
    let tickets = keys.iter().filter_map(|key| activity.tickets.remove(key)?);
    phrases.extend(tickets.map(|ticket| ticket.title));
    phrases.extend(findings.iter().flat_map(|it| [it.id.clone(), it.title.to_string()]));
    phrases.extend(peculiar(&findings, &activity.findings, contents));
    let (branches, work) = work_on(activity, &findings, &Secrets::new(&phrases)?);
    phrases.extend(work);
    let secrets = Secrets::new(&phrases)?;

    // A refusal names no finding, but may say where the agent was looking, or why it was refused.
    let mut hints = peculiar(&findings, &activity.findings, places);
    hints.extend(["restricted ticket", "security finding"].map(String::from));
    take_entries(activity, &secrets, &Secrets::new(&hints)?, &branches);

    for ticket in activity.tickets.values_mut().flatten() {
        ticket.links.retain(|link| !keys.contains(&link.to));
    }
    Ok(secrets)
}

fn restricted_keys(activity: &Activity, project: &str) -> HashSet<TicketKey> {
    let known = activity.tickets.values().flatten();
    let linked = known.clone().flat_map(|ticket| &ticket.links).map(|link| link.to.clone());
    let to = activity.entries.iter().filter_map(|entry| field(entry, "to").parse().ok());
    let named = activity.tickets.keys().cloned().chain(linked).chain(to);
    let flagged = activity.entries.iter().filter(|entry| entry.detail["restricted"] == true);
    let filed = activity.findings.iter().filter(|finding| finding.is_restricted());

    (named.filter(|key| key.project().as_str().eq_ignore_ascii_case(project)))
        .chain(known.filter(|ticket| ticket.restricted).map(|ticket| ticket.key.clone()))
        .chain(flagged.filter_map(ticket_of))
        .chain(filed.filter_map(filed_as))
        .collect()
}

fn filed_as(finding: &Envelope) -> Option<TicketKey> {
    finding.filing.key.as_ref()?.parse().ok()
}

/// Those that say so themselves, those that went to a restricted ticket, and their unfiled repeats.
fn take_findings(activity: &mut Activity, keys: &HashSet<TicketKey>) -> Vec<Envelope> {
    let is_restricted = |key: Option<TicketKey>| key.is_some_and(|key| keys.contains(&key));
    let ids: HashSet<_> = (activity.entries.iter())
        .filter(|entry| entry.detail["restricted"] == true || is_restricted(ticket_of(entry)))
        .map(|entry| field(entry, "envelope_id"))
        .collect();
    let is_secret = |it: &mut Envelope| {
        it.is_restricted() || ids.contains(it.id.as_str()) || is_restricted(filed_as(it))
    };
    let mut taken: Vec<_> = activity.findings.extract_if(.., is_secret).collect();
    let prints: HashSet<_> = taken.iter().map(Envelope::fingerprint).collect();
    let is_repeat =
        |it: &mut Envelope| it.filing.key.is_none() && prints.contains(&it.fingerprint());
    taken.extend(activity.findings.extract_if(.., is_repeat));
    taken
}

/// The `parts` that `restricted` findings have and no `public` one shows anyway.
fn peculiar(
    restricted: &[Envelope],
    public: &[Envelope],
    parts: fn(&Envelope) -> Vec<String>,
) -> Vec<String> {
    let shown: HashSet<_> = public.iter().flat_map(parts).collect();
    restricted.iter().flat_map(parts).filter(|part| !shown.contains(part)).collect()
}

fn contents(finding: &Envelope) -> Vec<String> {
    // A few words could stand in any text.
    let summary = Some(finding.summary.to_string()).filter(|it| it.split(' ').count() > 4);
    let evidence = finding.evidence.iter().map(|evidence| evidence.uri.to_string());
    evidence.chain(summary).chain(finding.reproduction.failing_test.clone()).collect()
}

fn places(finding: &Envelope) -> Vec<String> {
    let location = &finding.location;
    let path = location.endpoint.iter().filter_map(|it| it.split_whitespace().next_back());
    let routes = path.chain(location.ui_route.as_deref()).filter_map(|it| it.split('{').next());
    let files = location.paths.iter().filter_map(|path| path.split(':').next());
    routes.chain(files).map(String::from).collect()
}

/// The branches made for restricted findings, and the names of all such branches, commits and tasks.
fn work_on(
    activity: &Activity,
    findings: &[Envelope],
    secrets: &Secrets,
) -> (HashSet<String>, Vec<String>) {
    let seen_on: HashSet<_> =
        findings.iter().map(|it| it.reproduction.environment.branch.as_str()).collect();
    let (mut branches, mut names) = (activity.restricted_branches.clone(), Vec::new());
    let on_branches = || activity.entries.iter().filter(|it| !field(it, "branch").is_empty());
    for entry in on_branches().filter(|entry| entry.kind == "vcs") {
        let [action, branch, ticket] = ["action", "branch", "ticket"].map(|it| field(entry, it));
        let reproduces_one =
            action == "create_branch" && ticket.is_empty() && seen_on.contains(branch);
        if reproduces_one || secrets.are_in(branch) || secrets.are_in(ticket) {
            branches.insert(branch.to_owned());
        }
    }
    let commits = on_branches().filter(|entry| branches.contains(field(entry, "branch")));
    names.extend(commits.map(|entry| field(entry, "sha").to_owned()));
    names.extend(branches.iter().cloned());

    let mut tasks = HashSet::new();
    for task in &activity.tasks {
        let key = task.draft.ticket.as_ref().map(|it| it.key.to_string()).unwrap_or_default();
        let texts = [&key, &task.draft.title, &task.draft.description];
        if texts.iter().any(|text| secrets.are_in(text))
            || task.parent.is_some_and(|parent| tasks.contains(&parent.to_string()))
        {
            tasks.insert(task.id.to_string());
        }
    }
    names.extend(tasks);
    (branches, names)
}

fn take_entries(
    activity: &mut Activity,
    secrets: &Secrets,
    hints: &Secrets,
    branches: &HashSet<String>,
) {
    let (mut calls, mut runs) = (HashSet::new(), HashSet::new());
    let mut is_on_one = HashMap::new();
    for entry in &activity.entries {
        if entry.kind == "vcs" {
            is_on_one.insert(&entry.agent, branches.contains(field(entry, "branch")));
        }
        let names_one = entry.detail["restricted"] == true || secrets.are_within(&entry.detail);
        if names_one {
            runs.insert(entry.run.clone());
        }
        let is_its_work = is_on_one.get(&entry.agent) == Some(&true) && !has_subject(entry);
        if names_one || is_its_work || hints.are_in(field(entry, "reason")) {
            calls.insert(entry.correlation_id.clone());
        }
    }

    // In a run that met a restricted finding, any probe may be the one that found it.
    let evidence = activity.findings.iter().flat_map(|finding| &finding.evidence);
    let cited: HashSet<_> = evidence.map(|evidence| evidence.uri.as_str()).collect();
    let is_probe = |entry: &Entry| PROBES.contains(&entry.tool.as_str()) && entry.kind != "denial";
    activity.entries.retain(|entry| {
        let is_suspect = runs.contains(&entry.run) && is_probe(entry);
        !calls.contains(&entry.correlation_id)
            && (!is_suspect || cited.contains(field(entry, "uri")))
    });
}

/// Whether `entry` says which finding, ticket or task it is about.
fn has_subject(entry: &Entry) -> bool {
    ticket_of(entry).is_some()
        || ["envelope_id", "task"].iter().any(|it| !field(entry, it).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_known_however_it_is_spelt_but_only_as_whole_words() {
        let secrets = Secrets::new(&["SEC-12".to_owned(), "?!".to_owned()]).unwrap();
        for text in ["SEC-12", "fix/leak-sec_12-a", "(sec12)", "**Sec**\n12."] {
            assert!(secrets.are_in(text), "{text}");
        }
        for text in ["parsec-12", "SEC-123", "SEC-1 2", ""] {
            assert!(!secrets.are_in(text), "{text}");
        }
    }
}
