//! Every state that a task and one subtask can be brought into.

use std::collections::{BTreeSet, HashMap};

use qarail_flow::*;
use serde_json::json;

use crate::world::{SMALL_TEAM, WHOLE_TEAM, World};

#[test]
fn a_whole_team_can_end_every_task_by_following_the_hints() {
    let statuses = walk(&format!("flow: {{operator_approval: true}}{WHOLE_TEAM}"));
    assert_eq!(Vec::from_iter(statuses), Status::ALL);
}

#[test]
fn so_can_a_small_team_which_skips_the_stages_that_nobody_staffs() {
    let statuses = walk(SMALL_TEAM);
    assert!(!statuses.contains(&Status::AwaitingDocumentation));
    assert!(!statuses.contains(&Status::AwaitingCeoApproval));
}

#[test]
fn every_verb_has_a_role_and_every_open_status_a_way_out() {
    let leaves = |row: &Row, from| row.from.contains(from) && row.to != To::Same;
    for status in Status::ALL {
        assert_eq!(TABLE.iter().any(|row| leaves(row, status)), !status.is_terminal(), "{status}");
    }
    assert_eq!(Verb::ALL.len(), 22);
    for verb in Verb::ALL {
        assert!(
            TABLE.iter().any(|row| row.trigger == Trigger::Verb(*verb) && !row.roles.is_empty())
        );
    }
}

/// Visits every state, checks its hints, and returns the statuses that were met.
fn walk(config: &str) -> BTreeSet<Status> {
    let mut worlds = vec![World::new(config)];
    let mut places = HashMap::from([(key(&worlds[0]), 0)]);
    let mut advised = Vec::new();
    let mut at = 0;
    while let Some(world) = worlds.get(at).cloned() {
        for (next, is_advised) in moves(&world) {
            let place = *places.entry(key(&next)).or_insert(worlds.len());
            if place == worlds.len() {
                worlds.push(next);
            }
            if is_advised {
                advised.push((at, place));
            }
        }
        at += 1;
    }

    // Works backwards from the ended worlds along the advised moves, until no more are reached.
    let has_ended = |world: &World| world.tasks[0].status.is_terminal();
    let mut can_end: Vec<_> = worlds.iter().map(has_ended).collect();
    loop {
        let before = advised.len();
        advised.retain(|&(from, to)| {
            can_end[from] |= can_end[to];
            !can_end[from]
        });
        if advised.len() == before {
            break;
        }
    }
    if let Some(stuck) = can_end.iter().position(|can| !can) {
        panic!("no advice leads to an end from {}", key(&worlds[stuck]));
    }
    worlds.iter().flat_map(|world| &world.tasks).map(|task| task.status).collect()
}

fn key(world: &World) -> String {
    let facts = |task: &Task| {
        let block = task.block.as_ref().map(|block| block.from);
        let is_proposed = task.proposal.is_some();
        format!(
            "{:?}",
            (task.status, &task.holder, task.queue(), block, task.issues.len(), is_proposed)
        )
    };
    world.tasks.iter().map(facts).collect()
}

/// Each world that one step leads to, and whether someone is offered the task and advised so.
fn moves(world: &World) -> Vec<(World, bool)> {
    // A parent that has ended leaves nothing to do, and the subtask is walked under a steady one.
    let index = match &world.tasks[..] {
        [parent, ..] if parent.status.is_terminal() => return Vec::new(),
        [_, child] if !child.status.is_terminal() => 1,
        _ => 0,
    };
    let task = &world.tasks[index];
    let mut moves = Vec::new();
    let mut request = world.request(json!({}));
    let work = Work::new("fix/a".into(), "abc".into(), "main".into());
    request.proposal = Some(Proposal::new(work, json!({})));

    for member in world.members.iter() {
        let valid = world.turn(member, index, |turn, task| turn.valid_verbs(&task));
        let hint = world.turn(member, index, |turn, task| turn.next(&task));
        assert!(hint.verb.is_for(member.role), "{hint}");
        assert!(hint.task.is_none() || valid.contains(&hint.verb), "{hint}");
        let queues = world.team.queues(member.role, Verb::lookup(member.role)).concat();
        let is_offered = task.holder.as_ref() == Some(&member.name)
            || task.queue().is_some_and(|queue| queues.contains(&queue));

        for &verb in Verb::ALL.iter().filter(|verb| verb.is_for(member.role)) {
            let mut next = world.clone();
            let outcome = next.apply(member, verb, index, &request);
            if verb == Verb::OpenPr {
                assert!(outcome.is_ok() || !valid.contains(&verb));
                if valid.contains(&verb) {
                    moves.push((next, is_offered && hint.verb == verb));
                }
                continue;
            }
            if let Err(refusal) = &outcome
                && (refusal.missing == ["NO_COMMITS"] || refusal.missing == ["NO_PR"])
            {
                assert_eq!(hint.verb, Verb::OpenPr, "{}", key(world));
                continue;
            }
            assert_eq!(
                outcome == Ok(true),
                valid.contains(&verb),
                "{verb} in {}: {outcome:?}",
                key(world)
            );
            match outcome {
                Err(refusal) => assert_eq!(refusal.remedy, hint.to_string()),
                Ok(true) if next.tasks.len() > 2 => {
                    // A further subtask would be walked as the first was. Let it be done at once.
                    next.tasks[1].status = Status::Completed;
                    next.tasks.pop();
                    next.tasks[index].children.pop();
                    moves.push((next, is_offered && hint.verb == verb));
                }
                Ok(true) => moves.push((next, is_offered && hint.verb == verb)),
                Ok(false) => {}
            }
        }
    }
    for &order in Order::ALL {
        let mut next = world.clone();
        if next.order(order, index).is_ok() {
            moves.push((next, world.team.needs_operator(task) && order != Order::Cancel));
        }
    }
    let mut lapsed = world.clone();
    lapsed.tasks[index].lapse(world.now);
    moves.push((lapsed, false));
    moves
}
