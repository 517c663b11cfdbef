//! Running a finding's checks again, each under the conditions that it was made in.

use std::collections::BTreeSet;

use qarail_context::{Call, ToolError};
use qarail_exec::FileLock;
use qarail_proof::{self as proof, Conditions, Pins, Revision, StoredCheck, Tally, digest};
use qarail_repo::CheckoutLock;
use qarail_store::{ArtifactUri, now};

use super::error::CheckError;
use super::pins::{pin_tests, test_files};
use super::runner;
use crate::stack::{Data, Fixture, Job, Worktree};

pub(super) type Cited = (ArtifactUri, StoredCheck);

/// Runs each of `checks` `runs` times, on the stack of `job` or else on an external target.
pub(super) async fn rerun(
    call: &Call,
    job: Option<&Job>,
    checks: &[Cited],
    runs: u32,
) -> Result<proof::Replay, ToolError> {
    let context = call.context();
    let _lock = CheckoutLock::acquire(context.state_dir()).await?;
    let worktree = Worktree::find(context).await?;
    if let Some(dirt) = worktree.as_ref().map(Worktree::dirt).filter(|dirt| !dirt.is_empty()) {
        return Err(CheckError::Dirty(dirt).into());
    }
    // All that can be refused is, before anything is built or wiped.
    let mut prepared = Vec::new();
    for (_, check) in checks {
        prepared.push(prepare(call, job.is_some(), worktree.as_ref(), check).await?);
    }
    let data = match job {
        Some(job) => Some(job.refresh_or_remake(worktree.as_ref()).await?),
        None => None,
    };
    let (mut application, mut tallies) = (Application { call, data, known: None }, Vec::new());
    for (cited, (fixture, _)) in checks.iter().zip(&prepared) {
        tallies.push(application.tally(cited, fixture.as_ref(), runs).await?);
    }
    if let Some(worktree) = &worktree
        && worktree.has_moved().await?
    {
        return Err(CheckError::Disturbed("the checkout").into());
    }
    let pins: Vec<_> = prepared.into_iter().map(|(_, pins)| pins).collect();
    conclude(call, worktree.as_ref(), job.is_none(), checks, &pins, tallies).await
}

/// What the checks run against.
struct Application<'a> {
    call: &'a Call,
    /// Its stack, unless it is external.
    data: Option<Data<'a>>,
    /// The conditions that it was put into, if nothing has written to it since.
    known: Option<&'a Conditions>,
}

impl<'a> Application<'a> {
    async fn tally(
        &mut self,
        (uri, check): &'a Cited,
        fixture: Option<&Fixture>,
        runs: u32,
    ) -> Result<Tally, ToolError> {
        let (mut tally, conditions) =
            (Tally::new(uri.to_string(), check.title()), check.conditions());
        let mut logged_in = None;
        for _ in 0..runs {
            if self.restore(fixture, conditions).await? {
                logged_in = None;
            }
            let _switches = self.hold(conditions).await?;
            self.known = self.known.filter(|_| check.only_reads());
            match check {
                StoredCheck::Requests(record) => {
                    let target = match &logged_in {
                        Some(target) => target,
                        None => logged_in.insert(self.call.target().await?.without_sessions()),
                    };
                    let (observed, _): (Vec<_>, Vec<_>) =
                        target.run(&record.check).await?.into_iter().unzip();
                    tally.add_requests(&record.check, &observed);
                }
                StoredCheck::Tests(record) => {
                    let data = self.data.as_ref().ok_or(CheckError::NoStack)?;
                    tally.add_tests(record, runner::run(data, &record.tests).await?.report);
                }
            }
        }
        Ok(tally)
    }

    /// Puts a stack into the `wanted` conditions, and says whether that took anything.
    async fn restore(
        &mut self,
        fixture: Option<&Fixture>,
        wanted: &'a Conditions,
    ) -> Result<bool, ToolError> {
        let state = |it: &'a Conditions| (&it.fixture, &it.flags, &it.clock);
        let is_stale = self.known.map(state) != Some(state(wanted));
        let Some(data) = self.data.as_mut().filter(|_| is_stale) else { return Ok(false) };
        data.put_back(fixture, wanted).await?;
        self.known = Some(wanted);
        Ok(true)
    }

    /// Keeps a stack's flags and clock as `conditions` have them.
    async fn hold(&self, conditions: &Conditions) -> Result<Option<FileLock>, ToolError> {
        let Some(data) = &self.data else { return Ok(None) };
        let lock = data.job.hold(conditions).await?;
        Ok(Some(lock.ok_or(CheckError::Disturbed("a flag or the clock"))?))
    }
}

/// The fixture that `check` needs, and the pins that it would run with now.
async fn prepare(
    call: &Call,
    has_stack: bool,
    worktree: Option<&Worktree>,
    check: &StoredCheck,
) -> Result<(Option<Fixture>, Pins), ToolError> {
    let (context, then) = (call.context(), check.conditions());
    let fixture = match then.fixture.as_ref().filter(|_| has_stack) {
        Some(name) => Some(Fixture::find(context, name).await?),
        None => None,
    };
    let mut pins = fixture.as_ref().map(|fixture| fixture.pins.clone()).unwrap_or_default();
    if let StoredCheck::Tests(record) = check {
        if !has_stack {
            return Err(CheckError::NoStack.into());
        }
        pins.extend(pin_tests(context, worktree, &record.tests).await?.pins);
        let files: Vec<_> = then.pins.keys().cloned().collect();
        let selected = test_files(context).selected(&files, record.tests.selector.as_ref());
        if let ([only], None) = (&selected[..], &record.tests.source)
            && !pins.contains_key(*only)
        {
            return Err(CheckError::TestGone((*only).to_owned()).into());
        }
    }
    Ok((fixture, pins))
}

/// The record of a replay in which `checks` ran with `pins`.
async fn conclude(
    call: &Call,
    worktree: Option<&Worktree>,
    is_external: bool,
    checks: &[Cited],
    pins: &[Pins],
    tallies: Vec<Tally>,
) -> Result<proof::Replay, ToolError> {
    let changes = match worktree {
        Some(worktree) => worktree.changes().await?,
        None => None,
    };
    let mut altered = BTreeSet::new();
    for ((_, check), now) in checks.iter().zip(pins).filter(|_| !is_external) {
        let then = &check.conditions().pins;
        let differing =
            then.keys().chain(now.keys()).filter(|path| then.get(*path) != now.get(*path));
        // What people have merged since is theirs to change. Red and green must still agree on it.
        altered.extend(
            differing.filter(|path| changes.as_ref().is_none_or(|it| it.contains(*path))).cloned(),
        );
    }
    let kinds = test_files(call.context());
    let is_pinned = |path: &&String| pins.iter().any(|it| it.contains_key(*path));
    let unpinned = changes.iter().flatten().filter(|path| !is_pinned(path));
    let (tests, code): (Vec<_>, Vec<_>) = unpinned.partition(|path| kinds.contains(path));
    // One that was deleted counts as empty.
    let content = |path| std::fs::read(call.context().root().join(path)).unwrap_or_default();
    let revision = worktree.map(|worktree| {
        Revision::builder()
            .commit(worktree.head.clone())
            .tree(&worktree.tree)
            .maybe_branch(worktree.branch.clone())
            .is_baseline(changes.is_some() && code.is_empty())
            .tests(tests.iter().map(|&path| (path.clone(), digest(&content(path)))).collect())
            .build()
    });
    Ok(proof::Replay::builder()
        .at(now())
        .agent(call.agent().name().as_str())
        .maybe_revision(revision)
        .is_external(is_external)
        .pinned(digest(&serde_json::to_vec(pins).map_err(ToolError::internal)?))
        .altered(altered)
        .checks(call.redacted(&tallies)?)
        .build())
}
