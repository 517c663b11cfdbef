//! The uncommitted files of the calling agent, and of the others in the same checkout.

use std::collections::BTreeMap;

use qarail_context::Context;
use qarail_policy::AgentName;
use qarail_policy::git::RepoPath;
use qarail_store::{StoreError, Transaction, Writes};

pub(crate) async fn own(context: &Context) -> Result<Writes, StoreError> {
    context.store().writes(&context.checkout_key()?, context.agent().name()).await
}

pub(crate) async fn save(
    context: &Context,
    transaction: &mut Transaction,
    writes: &Writes,
) -> Result<(), StoreError> {
    transaction.put_writes(&context.checkout_key()?, context.agent().name(), writes).await
}

/// Each file that another agent has written, with that agent.
pub(crate) async fn of_others(
    context: &Context,
) -> Result<BTreeMap<RepoPath, AgentName>, StoreError> {
    let me = context.agent().name();
    let others: Vec<_> = context.config().agents.keys().filter(|name| *name != me).collect();
    context.store().authors(&context.checkout_key()?, &others).await
}
