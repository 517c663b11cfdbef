//! Takes security findings out, with all that would give one away. What is in doubt goes too.
//!
//! Each step widens the circle: restricted tickets, their findings, the branches and tasks that
//! work on those, and the entries that tell of any of them. The names collected on the way are the
//! secrets, and any text of the finished page that still says one is struck out.

mod entries;
mod findings;
mod phrases;
mod text;
mod work;

use qarail_config::Tracker;
use qarail_context::ToolError;

use self::phrases::Phrases;
pub(crate) use self::text::strike;
use crate::activity::Activity;

/// Removes restricted findings, their tickets and the work on them. Returns what no text may say.
pub(crate) fn take_out(activity: &mut Activity, tracker: &Tracker) -> Result<Phrases, ToolError> {
    let security_project = tracker.security_project.as_deref().unwrap_or("SEC").trim();
    let keys = findings::restricted_keys(activity, security_project);
    let restricted = findings::take_restricted(activity, &keys);

    let mut names = findings::telling_text(&restricted, &activity.findings);
    for key in &keys {
        names.push(key.to_string());
        if let Some(ticket) = activity.tickets.remove(key).flatten() {
            names.push(ticket.title);
        }
    }
    for ticket in activity.tickets.values_mut().flatten() {
        ticket.links.retain(|link| !keys.contains(&link.to));
    }

    let findings_and_tickets = Phrases::new(&names)?;
    let branches = work::branches(activity, &restricted, &findings_and_tickets);
    names.extend(branches.iter().cloned());
    names.extend(work::commits(activity, &branches));
    names.extend(work::tasks(activity, &findings_and_tickets));
    let secrets = Phrases::new(&names)?;

    let mut telling = findings::telling_places(&restricted, &activity.findings);
    // An escalation is in an agent's own words, and a refusal may be wrapped in another error.
    telling.extend(["security finding".to_owned(), "restricted ticket".to_owned()]);
    let places = Phrases::new(&telling)?;
    entries::remove(activity, &entries::Traces { secrets: &secrets, places: &places, branches });
    Ok(secrets)
}
