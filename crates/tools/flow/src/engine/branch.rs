//! Noticing a branch that is handed in by mistake, because it happened to be checked out.

use qarail_context::ToolError;
use qarail_flow::{Task, TaskId};
use qarail_store::{Record, Transaction};
use serde::{Deserialize, Serialize};

/// The task that a branch was first proposed or handed in for. Its key is the branch's name.
#[derive(Serialize, Deserialize)]
struct Owner {
    task: TaskId,
}

impl Record for Owner {
    const KIND: &'static str = "task_branch";
}

/// Records `task` as the owner of its branch.
///
/// Returns a warning instead if the task has no branch, or if another open task owns that branch.
pub(super) async fn claim(
    store: &mut Transaction,
    task: &Task,
) -> Result<Option<String>, ToolError> {
    let Some(work) = &task.work else {
        return Ok(Some("no branch was handed in, so the reviewer gets no diff".to_owned()));
    };
    if let Some(Owner { task: id }) = store.record(&work.branch).await?
        && id != task.id
        && let Some(other) = store.task(id).await?
        && !other.status.is_terminal()
        && other.work.is_some_and(|theirs| theirs.branch == work.branch)
    {
        let branch = &work.branch;
        return Ok(Some(format!("`{branch}` is the branch of `{id}`, whose commits go with it")));
    }
    store.put_record(&work.branch, &Owner { task: task.id }).await?;
    Ok(None)
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn what_the_first_release_stored_is_read_whole() {
        let mut frozen = qarail_testkit::FrozenStore::open().await.unwrap();
        frozen.check_records::<super::Owner>().await.unwrap();
    }
}
