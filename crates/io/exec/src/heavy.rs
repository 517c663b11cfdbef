//! Work that would hold up an async worker, and with it every other call.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread::available_parallelism;

use qarail_fault::StopFlag;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::spawn_blocking;

/// More jobs than cores only take more memory. But a small machine has a few more, so that one or two
/// long jobs do not keep all the short ones waiting.
static TURNS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, NonZero::get).max(4)));

/// As [`off_workers`], for a computation that may take long. It waits for its turn.
pub async fn heavy<T: Send + 'static>(work: impl FnOnce(&StopFlag) -> T + Send + 'static) -> T {
    // This fails only for a semaphore that has been closed.
    let turn = TURNS.acquire().await;
    off_workers(move |stop| {
        let _turn = turn;
        work(stop)
    })
    .await
}

/// Runs a short computation on another thread.
///
/// Dropping the future raises the flag that `work` is given, so it ends with its call.
pub async fn off_workers<T: Send + 'static>(
    work: impl FnOnce(&StopFlag) -> T + Send + 'static,
) -> T {
    let guard = RaiseOnDrop(StopFlag::default());
    let stop = guard.0.clone();
    on_blocking_thread(move || work(&stop)).await
}

/// Runs a future that computes between its waits on a thread of its own.
///
/// Dropping this one drops that at its next wait. It takes no turn, since it mostly waits, so a long
/// computation in it still belongs in [`heavy`].
pub async fn on_own_thread<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let work = Box::pin(work);
    let (_waiting, abandoned) = oneshot::channel::<()>();
    let until_abandoned = async {
        tokio::select! {
            biased;
            _ = abandoned => None,
            output = work => Some(output),
        }
    };
    match on_blocking_thread(|| Handle::current().block_on(until_abandoned)).await {
        Some(output) => output,
        None => unreachable!("work is abandoned only when this future is gone"),
    }
}

/// A panic in `work` goes on in the caller.
async fn on_blocking_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match spawn_blocking(work).await {
        Ok(output) => output,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(_) => std::future::pending().await,
    }
}

struct RaiseOnDrop(StopFlag);

impl Drop for RaiseOnDrop {
    fn drop(&mut self) {
        self.0.raise();
    }
}
