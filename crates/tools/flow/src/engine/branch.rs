//! Which task each branch and commit belongs to, so that no task hands in another's work.

use qarail_context::ToolError;
use qarail_flow::{Status, Task, TaskId, Work};
use qarail_store::{Reader, Record, Transaction};
use serde::{Deserialize, Serialize};

/// The task that a branch or a commit was proposed or handed in for. Its key is the branch's name, or
/// the commit's id.
#[derive(Serialize, Deserialize)]
struct Owner {
    task: TaskId,
}

impl Record for Owner {
    const KIND: &'static str = "task_branch";
}

/// Records `task` as the owner of its work.
pub(super) async fn claim(store: &mut Transaction, task: &Task) -> Result<(), ToolError> {
    let Some(work) = &task.work else { return Ok(()) };
    for key in [&work.branch, &work.head] {
        store.put_record(key, &Owner { task: task.id }).await?;
    }
    Ok(())
}

/// The task other than `task` that has handed in the commit of `work`, or is at work on its branch.
pub(super) async fn other_owner(
    store: &mut Reader,
    task: &Task,
    work: &Work,
) -> Result<Option<TaskId>, ToolError> {
    for key in [&work.branch, &work.head] {
        if let Some(Owner { task: id }) = store.record(key).await?
            && id != task.id
            && let Some(other) = store.task(id).await?
            && other.status != Status::Cancelled
            && let Some(theirs) = &other.work
            && (theirs.head == work.head
                || (theirs.branch == work.branch && !other.status.is_terminal()))
        {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use qarail_testkit::{FrozenStore, Release};

    #[tokio::test]
    async fn what_each_release_stored_is_read_whole() {
        FrozenStore::check_records::<super::Owner>(Release::First).await.unwrap();
    }
}
