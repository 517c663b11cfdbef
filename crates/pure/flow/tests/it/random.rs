//! Random verbs by random agents, some of whom change roles on the way.

use std::collections::{BTreeSet, HashSet};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use qarail_flow::*;
use serde_json::json;

use crate::world::{WHOLE_TEAM, World};

#[test]
fn one_holder_no_self_review_and_terminal_is_final() {
    let config = Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Config::default()
    };
    let steps = prop::collection::vec((any::<[Index; 3]>(), 0..100u8), 400);
    let seen = std::cell::RefCell::new(BTreeSet::new());
    let played = TestRunner::new(config).run(&steps, |steps| {
        let mut world = World::new(&format!(
            "{WHOLE_TEAM}  DEV2: {{flow_role: developer}}\n  QA2: {{flow_role: qa}}"
        ));
        world.add_task();
        world.add_task();
        let mut authors = HashSet::new();
        for (picks, chance) in steps {
            let verb = step(&mut world, &mut authors, picks, chance);
            seen.borrow_mut().extend(verb);
        }
        Ok(())
    });
    played.unwrap();
    // All but the three lookups and `open_pr`, which the agents are not given.
    assert_eq!(seen.into_inner().len(), 18);
}

/// Takes one step, checks the invariants, and returns the verb if it took effect. It keeps its own
/// record of `authors`, so that a task that forgets one is caught.
fn step(
    world: &mut World,
    authors: &mut HashSet<(usize, String)>,
    [who, what, which]: [Index; 3],
    chance: u8,
) -> Option<Verb> {
    let before = world.tasks.clone();
    let index = which.index(world.tasks.len());
    let mut member = who.get(&world.members).clone();
    if member.role == Role::Developer && chance.is_multiple_of(3) {
        member.role = if chance.is_multiple_of(2) { Role::Qa } else { Role::Documenter };
    }
    let valid = world.turn(&member, index, |turn, task| turn.valid_verbs(&task));
    let verb = *what.get(if valid.is_empty() || chance < 20 { Verb::ALL } else { &valid[..] });
    let request = world.request(json!({"restore": !chance.is_multiple_of(4)}));
    let outcome = match chance {
        0 => world.order(*what.get(Order::ALL), index).map(|()| false),
        1 => {
            world.tasks[index].lapse(world.now);
            Ok(false)
        }
        _ if verb == Verb::OpenPr => Ok(false),
        _ => world.apply(&member, verb, index, &request),
    };
    let took_effect = outcome == Ok(true);

    let old = &before[index];
    let new = &world.tasks[index];
    assert!(!old.status.is_terminal() || old == new, "a terminal task changed");
    assert!(!new.status.is_terminal() || new.holder.is_none());
    assert_eq!(new.block.is_some(), new.status == Status::Blocked);
    assert!(new.holder.is_some() || !matches!(new.status, Status::InProgress | Status::Paused));
    if took_effect {
        let is_judging =
            [Verb::ClaimReview, Verb::Pass, Verb::Fail, Verb::ClaimDocTask, Verb::IDocumented];
        let author = (index, member.name.to_string());
        assert!(!is_judging.contains(&verb) || !authors.contains(&author), "self-review");
        if verb == Verb::IWillWorkOn {
            authors.insert(author);
        }
        let was_anothers = old.holder.as_ref().is_some_and(|holder| *holder != member.name);
        assert!(!was_anothers || old.status == Status::Blocked, "`{verb}` displaced a holder");
    }
    let mut busy = HashSet::new();
    for holder in world.tasks.iter().filter(|task| task.is_claimed()).flat_map(|task| &task.holder)
    {
        assert!(
            busy.insert(holder) || world.member(holder.as_str()).is_manager(),
            "{holder} holds two"
        );
    }
    if took_effect { Some(verb) } else { None }
}
