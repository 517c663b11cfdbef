//! Calling operations in an order in which each can use what those before it returned.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use qarail_checks::{ANONYMOUS, CannotJudge, Check, Definitions, Observed, Statuses};
use qarail_context::{Call, Code, ToolError};
use qarail_contract::Spec;
use qarail_contract::evidence::{self, Ids, Inputs};
use qarail_contract::model::Operation;
use qarail_target::{Target, TargetError};
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

/// How long a sweep goes on calling, which leaves time to report before its caller gives up.
const SWEEP_TIMEOUT: Duration = Duration::from_secs(40);
/// How many operations a sweep calls at once.
const MAX_CONCURRENT_CALLS: usize = 4;

/// Checks a running application against its spec, and remembers the ids that it lists.
pub(super) struct Checker<'a> {
    spec: &'a Spec,
    target: &'a Target<'a>,
    ids: Ids,
}

/// A check that has run.
pub(super) struct Run {
    pub(super) check: Check,
    pub(super) observed: Vec<Observed>,
    /// Whether the definitions of `check` have been moved to those of its sweep.
    pub(super) shares_definitions: bool,
    inputs: Inputs,
    /// The first response, if that was a success in JSON.
    body: Option<Value>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(spec: &'a Spec, target: &'a Target<'a>) -> Self {
        Self { spec, target, ids: Ids::default() }
    }

    /// The ids that a check of `operation` would use. The operation itself is called only when
    /// there is a choice between an example and a listed id.
    pub(super) async fn best_ids(
        &mut self,
        operation: &Operation,
        inputs: &Inputs,
    ) -> Map<String, Value> {
        // If no list can be read, the spec still gives a guess.
        let _ = self.read_lists(operation, inputs).await;
        if self.ids.candidates(operation).len() > 1
            && let Ok(run) = self.check(operation, inputs).await
        {
            return run.inputs.guessed_path_params;
        }
        self.ids.best_guess(self.spec, operation)
    }

    /// Reads the lists that could give the ids which `inputs` lacks. Only a read gets its ids that
    /// way: nothing is changed or deleted just because it came first in a list.
    ///
    /// It stops at the first list that cannot be read.
    pub(super) async fn read_lists(
        &mut self,
        operation: &Operation,
        inputs: &Inputs,
    ) -> Result<(), ToolError> {
        let is_complete =
            operation.placeholders().all(|name| inputs.path_params.contains_key(name));
        if is_complete || !matches!(operation.method.as_str(), "GET" | "HEAD") {
            return Ok(());
        }
        let mut for_lists = inputs.clone();
        for_lists.query.clear();
        for_lists.body = None;
        for_lists.expected_status = None;
        for list in evidence::lists_above(self.spec, operation) {
            let run = self.check(list, &narrowed(&for_lists, list)).await?;
            run.note_ids(list, &mut self.ids);
        }
        Ok(())
    }

    /// Checks `operation`, trying the next set of ids whenever the result is inconclusive.
    pub(super) async fn check(
        &self,
        operation: &Operation,
        inputs: &Inputs,
    ) -> Result<Run, ToolError> {
        let mut candidates = self.ids.candidates(operation).into_iter();
        let mut inputs = inputs.clone();
        loop {
            inputs.guessed_path_params = candidates.next().unwrap_or_default();
            let check = evidence::check(self.spec, operation, &inputs)?;
            let (observed, responses): (_, Vec<_>) = match self.target.run(&check).await {
                Err(TargetError::CannotJudge(CannotJudge::Inconclusive { .. }))
                    if candidates.len() > 0 =>
                {
                    continue;
                }
                results => results?.into_iter().unzip(),
            };
            let body = match responses.first() {
                Some(response) if Statuses::SUCCESS.contains(response.status) => {
                    response.json().ok()
                }
                _ => None,
            };
            return Ok(Run { check, observed, shares_definitions: false, inputs, body });
        }
    }

    /// Checks every GET. Those with fewer placeholders go first, since they list the others' ids.
    pub(super) async fn sweep(
        &mut self,
        call: &Call,
        inputs: &Inputs,
        definitions: &mut Definitions,
    ) -> Result<Vec<(&'a Operation, Result<Run, ToolError>)>, ToolError> {
        let deadline = Instant::now() + SWEEP_TIMEOUT;
        let depth = |operation: &Operation| operation.placeholders().count();
        let mut reads: Vec<_> =
            self.spec.operations().iter().filter(|operation| operation.method == "GET").collect();
        reads.sort_by_key(|operation| depth(operation));
        let login_error = self.log_in(&reads, inputs).await?;

        let mut results = Vec::new();
        for wave in reads.chunk_by(|a, b| depth(a) == depth(b)) {
            call.progress(&format!("checked {} of {} operations", results.len(), reads.len()));
            let checks = wave.iter().map(|operation| {
                self.check_in_sweep(operation, inputs, login_error.as_ref(), deadline)
            });
            let checks: Vec<_> = checks.collect();
            let mut runs = stream::iter(checks).buffered(MAX_CONCURRENT_CALLS);
            let mut listed = Ids::default();
            for operation in wave {
                let Some(mut run) = runs.next().await else { break };
                // What is large is let go at once, so that memory does not grow with each operation.
                if let Ok(run) = &mut run {
                    run.note_ids(operation, &mut listed);
                    run.body = None;
                    run.shares_definitions = definitions.take_from(&mut run.check);
                }
                results.push((*operation, run));
            }
            drop(runs);
            self.ids.add(listed);
        }
        Ok(results)
    }

    /// Logs in before the sweep, so that a wrong password is tried once and not for each operation.
    ///
    /// A failure of the role that was asked for is an error. A failure of the default role is
    /// returned as a value, since the unprotected operations can still be checked.
    async fn log_in(
        &self,
        operations: &[&Operation],
        inputs: &Inputs,
    ) -> Result<Option<ToolError>, ToolError> {
        let is_needed = operations.iter().any(|operation| operation.is_protected());
        match (&inputs.role, &inputs.default_role) {
            (Some(role), _) if role.eq_ignore_ascii_case(ANONYMOUS) => Ok(None),
            (Some(role), _) => {
                self.target.log_in(role).await?;
                Ok(None)
            }
            (None, Some(role)) if is_needed => {
                Ok(self.target.log_in(role).await.err().map(Into::into))
            }
            (None, _) => Ok(None),
        }
    }

    async fn check_in_sweep(
        &self,
        operation: &Operation,
        inputs: &Inputs,
        login_error: Option<&ToolError>,
        deadline: Instant,
    ) -> Result<Run, ToolError> {
        if let Some(error) = login_error
            && operation.is_protected()
        {
            return Err(error.clone());
        }
        let timed_out = || {
            let message = format!("the sweep's {} seconds ran out", SWEEP_TIMEOUT.as_secs());
            ToolError::new(Code::Timeout, message, "check it alone, with `endpoint`")
        };
        if Instant::now() >= deadline {
            return Err(timed_out());
        }
        let inputs = narrowed(inputs, operation);
        timeout_at(deadline, self.check(operation, &inputs)).await.map_err(|_| timed_out())?
    }
}

impl Run {
    fn note_ids(&self, operation: &Operation, ids: &mut Ids) {
        if let Some(step) = self.check.steps.first()
            && let Some(body) = &self.body
        {
            ids.remember(operation, &self.inputs, step, body);
        }
    }
}

/// `inputs` for an `operation` that the caller did not name: without the path and query parameters
/// that it does not have.
fn narrowed(inputs: &Inputs, operation: &Operation) -> Inputs {
    let mut inputs = inputs.clone();
    inputs.is_role_for_many = true;
    inputs
        .path_params
        .retain(|name, _| operation.placeholders().any(|placeholder| placeholder == name));
    inputs
        .query
        .retain(|name, _| operation.parameters.iter().any(|parameter| parameter.name == *name));
    inputs
}
