//! Running a finding's checks again, each under the conditions that it was made in.

use std::collections::BTreeSet;
use std::fs;

use qarail_context::{Call, Context, ToolError};
use qarail_exec::FileLock;
use qarail_proof::{
    self as proof, Conditions, Pins, RecordedTests, Revision, StoredCheck, Tally, digest,
};
use qarail_repo::CheckoutLock;
use qarail_stack::{Fixture, LockedStack, RunningStack};
use qarail_store::{ArtifactUri, now};
use qarail_target::Target;

use super::error::CheckError;
use super::pins::{pin_tests, test_files};
use super::runner;
use crate::stack;
use crate::worktree::{self, Worktree};

/// A check that a finding cites, and where it is stored.
pub(super) type Cited = (ArtifactUri, StoredCheck);

/// A check that can run, with all that it needs.
struct PreparedCheck<'a> {
    uri: &'a ArtifactUri,
    check: &'a StoredCheck,
    fixture: Option<Fixture>,
    /// The files of its fixture and its tests, as they are now.
    pins: Pins,
}

/// Runs each of `checks` `runs` times, on the `locked` stack, or with none on an external target.
pub(super) async fn rerun(
    call: &Call,
    locked: Option<&LockedStack<'_>>,
    checks: &[Cited],
    runs: u32,
) -> Result<proof::Replay, ToolError> {
    let context = call.context();
    let _lock = CheckoutLock::acquire(context.state_dir()).await?;
    let worktree = Worktree::find(context).await?;
    let worktree = worktree.as_ref();
    if let Some(worktree) = worktree
        && !worktree.uncommitted_paths.is_empty()
    {
        return Err(CheckError::Dirty(worktree.uncommitted_paths.clone()).into());
    }

    // Every check is validated before anything is built or wiped.
    let mut prepared = Vec::new();
    for cited in checks {
        prepared.push(prepare(context, locked, worktree, cited).await?);
    }
    let running = match locked {
        Some(locked) => Some(bring_up(call, locked, worktree).await?),
        None => None,
    };
    let mut application = Application { call, running, known_conditions: None };
    let mut tallies = Vec::new();
    for check in &prepared {
        tallies.push(application.tally(check, runs).await?);
    }
    if let Some(worktree) = worktree
        && worktree.has_changed().await?
    {
        return Err(CheckError::CheckoutChanged.into());
    }

    let changed = match worktree {
        Some(worktree) => worktree.changed_on_branch().await?,
        None => None,
    };
    let changed = changed.as_ref();
    let is_external = locked.is_none();
    let altered = if is_external { BTreeSet::new() } else { altered_files(&prepared, changed) };
    let pins: Vec<_> = prepared.iter().map(|check| &check.pins).collect();
    Ok(proof::Replay::builder()
        .at(now())
        .agent(call.agent().name().as_str())
        .maybe_revision(worktree.map(|worktree| revision(context, worktree, changed, &prepared)))
        .is_external(is_external)
        .pinned(digest(&serde_json::to_vec(&pins).map_err(ToolError::internal)?))
        .altered(altered)
        .checks(call.redacted(&tallies)?)
        .build())
}

async fn prepare<'a>(
    context: &Context,
    locked: Option<&LockedStack<'_>>,
    worktree: Option<&Worktree>,
    cited: &'a Cited,
) -> Result<PreparedCheck<'a>, ToolError> {
    let (uri, check) = cited;
    let mut prepared = PreparedCheck { uri, check, fixture: None, pins: Pins::new() };
    if let Some(locked) = locked
        && let Some(name) = &check.conditions().fixture
    {
        let fixture = locked.stack().fixture(name).await?;
        prepared.pins = fixture.pins().clone();
        prepared.fixture = Some(fixture);
    }
    if let StoredCheck::Tests(record) = check {
        if locked.is_none() {
            return Err(CheckError::NoStack.into());
        }
        prepared.pins.extend(pin_tests(context, worktree, &record.tests).await?.pins);
        require_test_file(context, record, check.conditions(), &prepared.pins)?;
    }
    Ok(prepared)
}

/// Fails if the tests were one file of the checkout, and that file is not among `pins` now.
fn require_test_file(
    context: &Context,
    record: &RecordedTests,
    recorded: &Conditions,
    pins: &Pins,
) -> Result<(), CheckError> {
    // A generated test is stored with its check, and so needs no file.
    if record.tests.source.is_some() {
        return Ok(());
    }
    let files: Vec<_> = recorded.pins.keys().cloned().collect();
    let selected = test_files(context).selected(&files, record.tests.selector.as_ref());
    match selected[..] {
        [file] if !pins.contains_key(file) => Err(CheckError::TestGone(file.to_owned())),
        _ => Ok(()),
    }
}

/// The stack, running the code of `worktree`. Its data may be lost, as it is about to be wiped.
async fn bring_up<'a>(
    call: &Call,
    locked: &'a LockedStack<'a>,
    worktree: Option<&Worktree>,
) -> Result<RunningStack<'a>, ToolError> {
    let source = worktree::source(call.context(), worktree).await;
    let mut attempts = Vec::new();
    let running = locked.refresh_or_remake(&source, &mut attempts).await;
    stack::record_starts(call, attempts).await?;
    Ok(running?)
}

/// What the checks run against.
struct Application<'a> {
    call: &'a Call,
    /// Its stack, unless it is external.
    running: Option<RunningStack<'a>>,
    /// The conditions that the stack was put into, if nothing may have written to it since.
    known_conditions: Option<&'a Conditions>,
}

impl<'a> Application<'a> {
    async fn tally(&mut self, prepared: &PreparedCheck<'a>, runs: u32) -> Result<Tally, ToolError> {
        let check = prepared.check;
        let conditions = check.conditions();
        let mut tally = Tally::new(prepared.uri.to_string(), check.title());
        // It holds the logins, which are good until the database is wiped.
        let mut target: Option<Target<'_>> = None;
        for _ in 0..runs {
            if !self.is_known_to_be_in(conditions)
                && let Some(running) = &mut self.running
            {
                running.restore(prepared.fixture.as_ref(), conditions).await?;
                self.known_conditions = Some(conditions);
                target = None;
            }
            let _lock = self.hold_switches(conditions).await?;
            if !check.only_reads() {
                self.known_conditions = None;
            }
            match check {
                StoredCheck::Requests(record) => {
                    let target = match &target {
                        Some(target) => target,
                        None => target.insert(self.call.target().await?.without_sessions()),
                    };
                    let steps = target.run(&record.check).await?;
                    let observed: Vec<_> =
                        steps.into_iter().map(|(observed, _)| observed).collect();
                    tally.add_requests(&record.check, &observed);
                }
                StoredCheck::Tests(record) => {
                    let running = self.running.as_ref().ok_or(CheckError::NoStack)?;
                    let run = runner::run(self.call, running, &record.tests).await?;
                    tally.add_tests(record, run.report);
                }
            }
        }
        Ok(tally)
    }

    fn is_known_to_be_in(&self, wanted: &Conditions) -> bool {
        self.known_conditions.is_some_and(|known| {
            known.fixture == wanted.fixture
                && known.flags == wanted.flags
                && known.clock == wanted.clock
        })
    }

    /// Keeps a stack's flags and clock as `conditions` have them, until the lock is dropped.
    async fn hold_switches(&self, conditions: &Conditions) -> Result<Option<FileLock>, ToolError> {
        let Some(running) = &self.running else { return Ok(None) };
        let lock = running.locked().stack().switches().hold(conditions).await?;
        Ok(Some(lock.ok_or(CheckError::SwitchesChanged)?))
    }
}

/// The pinned files that differ from when their checks were made, and that this branch `changed`.
///
/// What people have merged since does not count. Where the branch's changes are not known, every
/// difference does.
fn altered_files(
    checks: &[PreparedCheck<'_>],
    changed: Option<&BTreeSet<String>>,
) -> BTreeSet<String> {
    let mut altered = BTreeSet::new();
    for prepared in checks {
        let recorded = &prepared.check.conditions().pins;
        for path in recorded.keys().chain(prepared.pins.keys()) {
            let differs = recorded.get(path) != prepared.pins.get(path);
            if differs && changed.is_none_or(|changed| changed.contains(path)) {
                altered.insert(path.clone());
            }
        }
    }
    altered
}

/// The commit that the checks ran on. It is a baseline if its branch is known to have `changed`
/// nothing but tests and pinned files.
fn revision(
    context: &Context,
    worktree: &Worktree,
    changed: Option<&BTreeSet<String>>,
    checks: &[PreparedCheck<'_>],
) -> Revision {
    let test_files = test_files(context);
    let mut changed_tests = Pins::new();
    let mut changes_code = false;
    for path in changed.into_iter().flatten() {
        if checks.iter().any(|check| check.pins.contains_key(path)) {
            continue;
        }
        if test_files.contains(path) {
            // A test that was deleted counts as empty.
            let content = fs::read(context.root().join(path)).unwrap_or_default();
            changed_tests.insert(path.clone(), digest(&content));
        } else {
            changes_code = true;
        }
    }
    Revision::builder()
        .commit(worktree.head.clone())
        .tree(&worktree.tree)
        .maybe_branch(worktree.branch.clone())
        .is_baseline(changed.is_some() && !changes_code)
        .tests(changed_tests)
        .build()
}
