//! The report's heading and its sections, in their order.

use qarail_config::{Config, Thresholds};
use qarail_store::{Reader, StoreError};

use crate::activity::Activity;
use crate::line::Tone;
use crate::page::Section;
use crate::verdicts::{self, Standings};
use crate::words::day_and_minute;
use crate::{Scope, explorations, findings, pull_requests, tickets, timelines};

pub(crate) fn title(config: &Config) -> String {
    match &config.target.name {
        Some(name) => format!("What the agents did in {name}"),
        None => "What the agents did".to_owned(),
    }
}

pub(crate) fn subtitle(activity: &Activity) -> String {
    let (Some(first), Some(last)) = (activity.entries.first(), activity.entries.last()) else {
        return "Nothing has been recorded.".to_owned();
    };
    let runs = match activity.runs.as_slice() {
        [run] => format!("The run “{run}”"),
        runs => format!("{} runs", runs.len()),
    };

    let start = day_and_minute(&first.at);
    let end = day_and_minute(&last.at);
    if start == end {
        format!("{runs}, on {start} UTC.")
    } else {
        format!("{runs}, from {start} to {end} UTC.")
    }
}

pub(crate) fn notice(scope: &Scope) -> &'static str {
    if scope.include_restricted {
        "This report includes restricted findings. Do not publish it."
    } else {
        "Restricted findings, if there are any, are left out."
    }
}

pub(crate) async fn all(
    activity: &Activity,
    standings: &Standings,
    reader: &mut Reader,
    thresholds: &Thresholds,
) -> Result<Vec<Section>, StoreError> {
    let findings = findings::cards(activity, standings, reader, thresholds).await?;
    let mut sections = vec![
        Section::of_cards(
            "Waiting for a person",
            Tone::Good,
            verdicts::waiting(activity, standings),
        ),
        Section::of_cards("Findings", Tone::Busy, findings),
        Section::of_cards("Tickets", Tone::Busy, tickets::cards(activity, standings)),
        Section::of_cards("Pull requests", Tone::Good, pull_requests::cards(activity)),
        Section::of_steps("Escalations", Tone::Warning, timelines::escalations(activity)),
        Section::of_steps("Denials", Tone::Bad, timelines::denials(activity)),
        Section::of_cards("Agents", Tone::Busy, timelines::agents(activity)),
    ];
    let explorations = explorations::cards(activity);
    if !explorations.is_empty() {
        let before_agents = sections.len() - 1;
        sections.insert(before_agents, Section::of_cards("Explorations", Tone::Busy, explorations));
    }
    Ok(sections)
}
