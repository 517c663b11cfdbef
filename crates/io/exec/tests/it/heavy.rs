//! Heavy work, which ends with the future that waits for it.

use qarail_exec::{heavy, on_own_thread};
use qarail_fault::Stopped;
use tokio::sync::oneshot;

// The test's runtime has one thread, so none of these would end if the work ran on it.

#[tokio::test]
async fn a_computation_is_stopped_when_its_future_is_dropped() {
    let (started, has_started) = oneshot::channel();
    let (ended, ending) = oneshot::channel();
    let job = tokio::spawn(heavy(move |stop| {
        started.send(stop.check()).unwrap();
        while !stop.is_raised() {
            std::thread::yield_now();
        }
        ended.send(stop.check()).unwrap();
    }));
    assert_eq!(has_started.await.unwrap(), Ok(()));
    job.abort();
    assert_eq!(ending.await.unwrap(), Err(Stopped));
}

#[tokio::test]
async fn a_computation_inside_a_future_on_its_own_thread_is_stopped_too() {
    let (started, has_started) = oneshot::channel();
    let (ended, ending) = oneshot::channel();
    let job = tokio::spawn(on_own_thread(heavy(move |stop| {
        started.send(()).unwrap();
        while !stop.is_raised() {
            std::thread::yield_now();
        }
        ended.send(stop.check()).unwrap();
    })));
    has_started.await.unwrap();
    job.abort();
    assert_eq!(ending.await.unwrap(), Err(Stopped));
}

#[tokio::test]
async fn a_panic_reaches_the_caller_and_gives_its_turn_back() {
    let turns = std::thread::available_parallelism().unwrap().get().max(4);
    for _ in 0..=turns {
        let error = tokio::spawn(heavy(|_| panic!("broken"))).await.unwrap_err();
        assert_eq!(error.into_panic().downcast_ref(), Some(&"broken"));
    }
}
