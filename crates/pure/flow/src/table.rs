//! Who may do what to a task, from which status, on what conditions, and with what result.

use crate::Role::*;
use crate::Status::*;
use crate::gate::Gate::{self, *};
use crate::{Order, Role, Status, Verb};

const DEVELOPER: &[Role] = &[Developer];
const QA: &[Role] = &[Qa];
const DOCUMENTER: &[Role] = &[Documenter];
pub(crate) const MANAGERS: &[Role] = &[CellPm, MainPm];
const DOERS: &[Role] = &[Developer, CellPm, MainPm];
const HOLDERS: &[Role] = &[Developer, Qa, Documenter, CellPm, MainPm];
const SENIORS: &[Role] = &[MainPm, ProductOwner, HeadMarketing];
const OBSERVERS: &[Role] = &[CellPm, ProductOwner, HeadMarketing, Auditor];
const EVERYONE: &[Role] =
    &[Developer, Qa, Documenter, CellPm, MainPm, ProductOwner, HeadMarketing, Auditor];

const UNSTARTED: &[Status] = &[Pending, NeedsRevision];
const REVIEWS: &[Status] = &[AwaitingQa, AwaitingDocumentation];
const HANDED_IN: &[Status] =
    &[AwaitingQa, AwaitingDocumentation, AwaitingPmReview, AwaitingCeoApproval];
const MANAGED: &[Status] = &[InProgress, AwaitingPmReview];
#[rustfmt::skip]
const OPEN: &[Status] = &[
    Pending, InProgress, Paused, Blocked, NeedsRevision, AwaitingQa, AwaitingDocumentation,
    AwaitingPmReview, AwaitingCeoApproval,
];

/// Every move that a task can make. The first row that fits a call decides it, and an agent is
/// advised to take the first forward row that it can.
#[rustfmt::skip]
pub static TABLE: &[Row] = &[
    lookup(Verb::GiveMeWork, HOLDERS),
    lookup(Verb::Triage, OBSERVERS),
    lookup(Verb::TriageAll, &[MainPm]),

    forward(Verb::IWillWorkOn, DEVELOPER, UNSTARTED, to(InProgress), &[Unheld, Suited, Ready, Free, Plan]),
    forward(Verb::OpenPr, DEVELOPER, &[InProgress], To::Same, &[Holder]),
    forward(Verb::IAmDone, DEVELOPER, &[InProgress], to(AwaitingQa), &[Holder, NewCommit, Proposed]),
    aside(Verb::IAmBlocked, DEVELOPER, &[InProgress], to(Blocked), &[Holder, Reason]),

    forward(Verb::ClaimReview, QA, &[AwaitingQa], To::Same, &[NotAuthor, Unheld, Free]),
    forward(Verb::Pass, QA, &[AwaitingQa], to(AwaitingDocumentation), &[NotAuthor, Inspected, Verdict]).when(When::Documenting),
    forward(Verb::Pass, QA, &[AwaitingQa], to(AwaitingPmReview), &[NotAuthor, Inspected, Verdict]),
    aside(Verb::Fail, QA, &[AwaitingQa], to(NeedsRevision), &[NotAuthor, Inspected, Issues]),
    aside(Verb::IAmBlocked, QA, &[AwaitingQa], to(Blocked), &[Holder, Reason]),

    forward(Verb::ClaimDocTask, DOCUMENTER, &[AwaitingDocumentation], To::Same, &[NotAuthor, Unheld, Free]),
    forward(Verb::IDocumented, DOCUMENTER, &[AwaitingDocumentation], to(AwaitingPmReview), &[NotAuthor, Holder, Notes, Files]),

    forward(Verb::IWillPlan, MANAGERS, UNSTARTED, to(InProgress), &[Unheld, Suited, Ready, Plan]),
    forward(Verb::Delegate, MANAGERS, &[InProgress], To::Same, &[Holder, Room]),
    forward(Verb::Complete, MANAGERS, MANAGED, to(AwaitingCeoApproval), APPROVAL).when(When::OperatorApproves),
    forward(Verb::Complete, MANAGERS, MANAGED, to(Completed), APPROVAL),
    forward(Verb::SubmitUp, &[CellPm], &[InProgress], to(AwaitingPmReview), &[Holder, ChildrenEnded, Notes]),
    forward(Verb::Fail, MANAGERS, &[AwaitingPmReview], to(NeedsRevision), &[NotAuthor, Issues]),
    forward(Verb::Unblock, MANAGERS, &[Blocked], to(NeedsRevision), &[NotHalted]).when(When::SendingBack),
    forward(Verb::Unblock, MANAGERS, &[Blocked], To::Saved, &[NotHalted]),
    aside(Verb::EscalateUp, MANAGERS, &[InProgress], to(Blocked), &[Holder, Reason]),
    aside(Verb::EscalateUp, MANAGERS, &[AwaitingPmReview], to(Blocked), &[Reason]),
    aside(Verb::EscalateUp, MANAGERS, &[Blocked], To::Same, &[Upward, NotHalted, Reason]),
    forward(Verb::EscalateToCeo, SENIORS, &[AwaitingPmReview], to(AwaitingCeoApproval), &[TopLevel, Reason]),
    forward(Verb::EscalateToCeo, SENIORS, &[Blocked], To::Same, &[NotHalted, Reason]),

    forward(Verb::Resume, DOERS, &[Paused], to(InProgress), &[Holder]),
    aside(Verb::Unclaim, DOERS, &[InProgress, Paused], to(Pending), &[Holder]),
    aside(Verb::Unclaim, HOLDERS, &[Pending, NeedsRevision, Blocked, AwaitingQa, AwaitingDocumentation], To::Same, &[Holder]),
    aside(Verb::IAmIdle, EVERYONE, &[InProgress], to(Paused), &[Holder]),

    again(Verb::IWillWorkOn, DEVELOPER, &[InProgress], &[Unheld]),
    again(Verb::IWillPlan, MANAGERS, &[InProgress], &[Unheld]),
    again(Verb::Resume, DOERS, &[InProgress], &[Holder]),
    again(Verb::Resume, &[Qa, Documenter], REVIEWS, &[Holder]),

    without_agent(Trigger::Order(Order::Approve), HANDED_IN, to(Completed)),
    without_agent(Trigger::Order(Order::SendBack), HANDED_IN, to(NeedsRevision)),
    without_agent(Trigger::Order(Order::Cancel), OPEN, to(Cancelled)),
    without_agent(Trigger::Order(Order::Release), &[InProgress, Paused], to(Pending)),
    without_agent(Trigger::Order(Order::Release), &[Blocked], To::Saved),
    without_agent(Trigger::Order(Order::Release), OPEN, To::Same),
    without_agent(Trigger::Lapse, &[InProgress], to(Pending)),
    without_agent(Trigger::Lapse, UNSTARTED, To::Same),
    without_agent(Trigger::Lapse, REVIEWS, To::Same),
    without_agent(Trigger::Halt, &[InProgress, NeedsRevision, Blocked, AwaitingQa, AwaitingDocumentation], to(Blocked)),
];

const APPROVAL: &[Gate] = &[NotAuthor, Approver, ChildrenEnded, Notes];

/// One row of [`TABLE`].
#[derive(Debug)]
pub struct Row {
    /// What sets it off.
    pub trigger: Trigger,
    /// Who may, for a verb.
    pub roles: &'static [Role],
    /// The statuses that it applies in. A lookup has none.
    pub from: &'static [Status],
    /// The status that results.
    pub to: To,
    pub(crate) gates: &'static [Gate],
    pub(crate) when: When,
    pub(crate) course: Course,
}

/// What moves a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// An agent's call.
    Verb(Verb),
    /// The operator's command.
    Order(Order),
    /// Its holder has been silent for too long.
    Lapse,
    /// It has been blocked, failed or refused too often without progress.
    Halt,
}

/// Where a row leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum To {
    /// To this status.
    Status(Status),
    /// The status does not change.
    Same,
    /// Back to the status from before the block.
    Saved,
}

/// Chooses between two rows for one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    /// The team has a documenter.
    Documenting,
    /// The task is top-level, and `operator_approval` is set.
    OperatorApproves,
    /// The task was blocked after it was handed in, and is not to be restored.
    SendingBack,
}

/// Whether a row makes progress, which decides whether it is advised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Course {
    /// It brings the task nearer its end, so it may be advised.
    Forward,
    /// It is allowed, and never advised.
    Aside,
    /// It asks for the state that the task already has, and changes nothing.
    Again,
}

impl Row {
    const fn when(self, when: When) -> Self {
        Self { when, ..self }
    }

    pub(crate) fn verb(&self) -> Option<Verb> {
        if let Trigger::Verb(verb) = self.trigger { Some(verb) } else { None }
    }

    /// The rows that let `role` use `verb`.
    pub(crate) fn of(verb: Verb, role: Role) -> impl Iterator<Item = &'static Self> {
        TABLE.iter().filter(move |row| row.verb() == Some(verb) && row.roles.contains(&role))
    }

    /// The row for something that no agent does.
    pub(crate) fn without_agent(trigger: Trigger, from: Status) -> Option<&'static Self> {
        TABLE.iter().find(|row| row.trigger == trigger && row.from.contains(&from))
    }
}

impl Verb {
    /// Whether `role` has this verb.
    pub fn is_for(self, role: Role) -> bool {
        Row::of(self, role).next().is_some()
    }

    /// The verb with which `role` finds something to do.
    pub fn lookup(role: Role) -> Self {
        if Self::GiveMeWork.is_for(role) { Self::GiveMeWork } else { Self::Triage }
    }
}

type List<T> = &'static [T];

const fn to(status: Status) -> To {
    To::Status(status)
}

const fn forward(
    verb: Verb,
    roles: List<Role>,
    from: List<Status>,
    to: To,
    gates: List<Gate>,
) -> Row {
    Row {
        trigger: Trigger::Verb(verb),
        roles,
        from,
        to,
        gates,
        when: When::Always,
        course: Course::Forward,
    }
}

const fn aside(
    verb: Verb,
    roles: List<Role>,
    from: List<Status>,
    to: To,
    gates: List<Gate>,
) -> Row {
    Row { course: Course::Aside, ..forward(verb, roles, from, to, gates) }
}

const fn again(verb: Verb, roles: List<Role>, from: List<Status>, gates: List<Gate>) -> Row {
    Row { course: Course::Again, ..forward(verb, roles, from, To::Same, gates) }
}

const fn lookup(verb: Verb, roles: List<Role>) -> Row {
    aside(verb, roles, &[], To::Same, &[])
}

const fn without_agent(trigger: Trigger, from: List<Status>, to: To) -> Row {
    Row { trigger, roles: &[], from, to, gates: &[], when: When::Always, course: Course::Aside }
}
