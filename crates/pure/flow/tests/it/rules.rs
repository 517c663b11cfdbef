//! The rules that stop endless loops, and those that stop an agent from evading review.

use qarail_fault::Code;
use qarail_flow::Verb::*;
use qarail_flow::{Action, Notice, Order, Proposal, Queue, Refusal, Status, Strike, Verb, Work};
use serde_json::json;

use crate::world::{SMALL_TEAM, WHOLE_TEAM, World};

fn hand_in(world: &mut World, head: &str) -> Result<bool, Refusal> {
    let mut request = world.request(json!({}));
    request.work = Some(Work::new("fix/a".into(), head.into(), "main".into()));
    world.apply(&world.member("DEV"), IAmDone, 0, &request)
}

fn fail(world: &mut World, needs_code: bool) {
    world.play(&[("QA", ClaimReview)]);
    let request = world.request(json!({"needs_code": needs_code}));
    world.apply(&world.member("QA"), Fail, 0, &request).unwrap();
    world.play(&[("DEV", IWillWorkOn)]);
}

#[test]
fn a_failed_commit_comes_back_only_once_and_only_if_no_code_was_asked_for() {
    let mut world = World::new(SMALL_TEAM);
    world.play(&[("DEV", IWillWorkOn)]);
    hand_in(&mut world, "a").unwrap();
    fail(&mut world, true);
    assert_eq!(hand_in(&mut world, "a").unwrap_err().missing, ["NO_COMMITS"]);
    let branchless = world.apply(&world.member("DEV"), IAmDone, 0, &world.request(json!({})));
    assert_eq!(branchless.unwrap_err().missing, ["NO_COMMITS"]);
    hand_in(&mut world, "b").unwrap();
    fail(&mut world, false);
    assert_eq!(hand_in(&mut world, "b"), Ok(true));
    fail(&mut world, false);
    assert_eq!(hand_in(&mut world, "b").unwrap_err().missing, ["NO_COMMITS"]);
}

#[test]
fn rounds_without_new_work_alert_once_and_then_stop_for_the_operator() {
    let mut world = World::new(SMALL_TEAM);
    world.play(&[("DEV", IWillWorkOn)]);
    world.play(&[("DEV", IAmBlocked), ("PM", Unblock)].repeat(5));
    world.play(&[("DEV", IAmBlocked)]);
    let alarms = world.tasks[0].take_events().into_iter().filter(|event| event.is_alarm());
    assert_eq!(alarms.map(|event| event.action.to_string()).collect::<Vec<_>>(), ["alert", "halt"]);
    assert_eq!(world.tasks[0].queue(), Some(Queue::Operator));
    assert_eq!(world.tasks[0].holder, None);
    let refused = world.apply(&world.member("PM"), Unblock, 0, &world.request(json!({})));
    assert_eq!(refused.unwrap_err().code, Code::InvalidState);

    world.order(Order::Release, 0).unwrap();
    world.play(&[("DEV", IWillWorkOn), ("DEV", IAmBlocked), ("PM", Unblock)]);
}

#[test]
fn new_commits_are_not_circles() {
    let mut world = World::new(SMALL_TEAM);
    world.play(&[("DEV", IWillWorkOn)]);
    for head in 0..8 {
        hand_in(&mut world, &head.to_string()).unwrap();
        fail(&mut world, true);
    }
    assert!(!world.tasks[0].take_events().iter().any(|event| event.is_alarm()));
}

#[test]
fn slow_retries_escape_the_window_but_not_the_total() {
    for (pause, tolerated) in [(1, 3), (61, 9)] {
        let mut world = World::new(SMALL_TEAM);
        world.play(&[("DEV", IWillWorkOn)]);
        for count in 0..10 {
            assert_eq!(world.tasks[0].status, Status::InProgress);
            world.wait(pause);
            let (strike, task) = world.turn(&world.member("DEV"), 0, |turn, mut task| {
                (turn.strike(&mut task, IAmDone), task)
            });
            world.tasks[0] = task;
            assert_eq!(strike == Strike::Tolerated, count < tolerated);
            assert_eq!(strike == Strike::Halted, count == 9);
        }
        assert_eq!(world.tasks[0].queue(), Some(Queue::Operator));
    }
}

#[test]
fn a_block_remembers_the_status_and_the_holder() {
    for (restore, status, holder) in
        [(true, Status::AwaitingQa, "QA"), (false, Status::NeedsRevision, "DEV")]
    {
        let mut world = World::new(SMALL_TEAM);
        world.play(&[
            ("DEV", IWillWorkOn),
            ("DEV", IAmDone),
            ("QA", ClaimReview),
            ("QA", IAmBlocked),
        ]);
        let request = world.request(json!({"restore": restore}));
        world.apply(&world.member("PM"), Unblock, 0, &request).unwrap();
        assert_eq!(world.tasks[0].status, status);
        assert_eq!(world.tasks[0].holder, holder.parse().ok());
    }
}

#[test]
fn a_manager_cannot_approve_what_nobody_else_has_touched() {
    for (team, code) in [(SMALL_TEAM, Code::TracingGap), (WHOLE_TEAM, Code::NotAuthorized)] {
        let mut world = World::new(team);
        for step in [IWillPlan, SubmitUp] {
            world.play(&[("PM", step)]);
            let refused = world.apply(&world.member("PM"), Complete, 0, &world.request(json!({})));
            assert_eq!(refused.unwrap_err().code, code);
        }
    }
}

#[test]
fn subtasks_are_capped() {
    let mut world = World::new(SMALL_TEAM);
    world.play(&[("PM", IWillPlan)]);
    world.play(&[("PM", Delegate); 12]);
    let refused = world.apply(&world.member("PM"), Delegate, 0, &world.request(json!({})));
    assert!(refused.unwrap_err().message.contains("12 subtasks"));
}

#[test]
fn a_managers_task_is_not_for_its_peer_to_approve_where_there_is_a_main_pm() {
    let mut world = World::new(&format!("{WHOLE_TEAM}  PEER: {{flow_role: cell_pm}}"));
    world.play(&[("PM", IWillPlan), ("PM", SubmitUp)]);
    let refused = world.apply(&world.member("PEER"), Complete, 0, &world.request(json!({})));
    assert_eq!(refused.unwrap_err().code, Code::NotAuthorized);
    world.play(&[("CHIEF", Complete)]);
}

#[test]
fn a_delegation_is_a_repeat_only_if_it_is_the_same_and_the_task_has_not_come_back() {
    let mut world = World::new(WHOLE_TEAM);
    let delegate = |world: &mut World, to: &str| {
        let request = world.request(json!({"title": "Part", "assigned_to": to}));
        world.apply(&world.member("PM"), Delegate, 0, &request)
    };
    world.play(&[("PM", IWillPlan)]);
    assert_eq!(delegate(&mut world, "DEV"), Ok(true));
    assert!(delegate(&mut world, "").unwrap_err().message.contains("has that title"));
    world.tasks[1].status = Status::Completed;
    assert_eq!(delegate(&mut world, "DEV"), Ok(false));
    world.play(&[("PM", SubmitUp), ("CHIEF", Fail), ("PM", IWillPlan)]);
    assert_eq!(delegate(&mut world, "DEV"), Ok(true));
}

#[test]
fn the_notes_on_one_commit_are_not_shown_with_the_next() {
    let mut world = World::new(SMALL_TEAM);
    world.play(&[("DEV", IWillWorkOn), ("DEV", IAmDone), ("QA", ClaimReview), ("QA", Pass)]);
    world.play(&[("PM", Fail), ("DEV", IWillWorkOn)]);
    world.apply(&world.member("DEV"), IAmDone, 0, &world.request(json!({"notes": ""}))).unwrap();
    assert_eq!([IAmDone, Pass].map(|verb| world.tasks[0].notes.get(&verb)), [None, None]);
}

#[test]
fn a_proposed_branch_binds_its_author_until_the_task_is_given_up() {
    let mut world = World::new(WHOLE_TEAM);
    world.play(&[("DEV", IWillWorkOn)]);
    let mut request = world.request(json!({}));
    let work = Work::new("fix/a".into(), "a".into(), "main".into());
    request.proposal = Some(Proposal::new(work, json!({})));
    world.apply(&world.member("DEV"), OpenPr, 0, &request).unwrap();
    hand_in(&mut world, "a").unwrap();
    fail(&mut world, true);
    assert_eq!(hand_in(&mut world, "b").unwrap_err().missing, ["NO_PR"]);
    world.play(&[("DEV", Unclaim), ("DEV", IWillWorkOn)]);
    assert_eq!(world.tasks[0].proposal, None);
}

#[test]
fn what_no_agent_would_find_is_left_to_the_operator() {
    for (team, is_left) in [(SMALL_TEAM, true), (WHOLE_TEAM, false)] {
        let mut world = World::new(team);
        world.play(&[("PM", IWillPlan), ("PM", EscalateUp)]);
        assert_eq!(world.team.needs_operator(&world.tasks[0]), is_left);
        assert_eq!(world.turn(&world.member("PM"), 0, |turn, task| turn.due(&task)), None);
        world.play(&[("PM", Unblock), ("PM", SubmitUp)]);
        assert_eq!(world.team.needs_operator(&world.tasks[0]), is_left);
    }
    let mut world = World::new("agents: {DEV: {flow_role: developer}}");
    assert!(!world.team.needs_operator(&world.tasks[0]));
    world.play(&[("DEV", IWillWorkOn), ("DEV", IAmDone)]);
    assert!(world.team.needs_operator(&world.tasks[0]));
}

#[test]
fn a_parent_does_not_move_the_ticket_back_under_its_subtasks() {
    let mut world = World::new(SMALL_TEAM);
    world.play(&[("PM", IWillPlan)]);
    assert!(world.tasks[0].ticket_status().is_some());
    for verb in [Delegate, IAmIdle, Resume, Unclaim] {
        world.play(&[("PM", verb)]);
        assert_eq!(world.tasks[0].ticket_status(), None, "{verb}");
    }
}

#[test]
fn every_action_is_stored_as_its_name_and_read_back() {
    let verbs = Verb::ALL.iter().copied().map(Action::Verb);
    let orders = Order::ALL.iter().copied().map(Action::Order);
    let notices = Notice::ALL.iter().copied().map(Action::Notice);
    for action in verbs.chain(orders).chain(notices) {
        let stored = json!(action);
        assert_eq!(stored, action.to_string());
        assert_eq!(serde_json::from_value::<Action>(stored).unwrap(), action);
    }
}
