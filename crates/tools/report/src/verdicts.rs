//! Where each ticket's fix stands, and the section on those that wait for a person.

use std::collections::HashMap;

use qarail_context::{Context, ToolError};
use qarail_proof::{Proof, Verdict};
use qarail_prover::gate::{self, Standing};
use qarail_tracker::{Ticket, TicketKey};

use crate::activity::Activity;
use crate::line::Line;
use crate::page::{Block, Card};
use crate::proof::Mark;
use crate::pull_requests;
use crate::words::short_commit;

/// The standing of each ticket that has had a verdict. It is the one that guards pull requests.
pub(crate) type Standings = HashMap<TicketKey, Standing>;

pub(crate) async fn read(context: &Context, activity: &Activity) -> Result<Standings, ToolError> {
    let mut standings = Standings::new();
    for ticket in activity.tickets.values().flatten() {
        let has_verdict =
            !context.store().read().await?.proofs(&ticket.key).await?.proofs.is_empty();
        if has_verdict {
            standings.insert(ticket.key.clone(), gate::standing(context, ticket).await?);
        }
    }
    Ok(standings)
}

/// A card for each open ticket whose fix is `proven` or needs a review, the proven ones first.
pub(crate) fn waiting(activity: &Activity, standings: &Standings) -> Vec<Card> {
    let mut waiting = Vec::new();
    for ticket in activity.tickets.values().flatten() {
        if let Some(Standing::Judged(proof)) = standings.get(&ticket.key)
            && proof.judgement.verdict != Verdict::NotProven
            && ticket.status.is_open()
        {
            waiting.push((ticket, proof));
        }
    }
    waiting.sort_by_key(|(ticket, proof)| {
        (proof.judgement.verdict, ticket.key.number(), ticket.key.project().as_str())
    });
    waiting.into_iter().map(|(ticket, proof)| card(activity, ticket, proof)).collect()
}

fn card(activity: &Activity, ticket: &Ticket, proof: &Proof) -> Card {
    let judgement = &proof.judgement;
    let mark = Mark::of(judgement.verdict);
    let provenance = &judgement.provenance;
    let pull_request =
        match proof.branch.as_ref().and_then(|branch| pull_requests::latest(activity, branch)) {
            Some(pull_request) => pull_requests::link(pull_request),
            None => Line::of("none yet"),
        };
    let reasons: Vec<_> = judgement.reasons.iter().map(|reason| reason.detail.as_str()).collect();
    let command = format!(
        "qarail prove {}..{}",
        short_commit(&provenance.base),
        short_commit(&provenance.head)
    );

    let facts = Block::facts([
        ("Ticket", Line::new().jump(&ticket.key, &ticket.key)),
        ("Branch", Line::new().codes(&proof.branch)),
        ("Pull request", pull_request),
        ("Now passes", Line::new().codes(judgement.fixed.iter().map(|fixed| &fixed.test))),
        ("To look at", Line::of(reasons.join("; "))),
        ("See it again", Line::new().codes(proof.tree.as_ref().map(|_| command))),
    ]);
    Card {
        anchor: format!("waiting-{}", ticket.key),
        tone: mark.tone(),
        title: Line::of(&ticket.title),
        tags: Line::new().badge(mark.tone(), mark.label()),
        blocks: vec![facts],
    }
}
