//! Limits output that never reaches the job's pipe. Runners capture what a test prints, in a file
//! as pytest does, or in memory as Rust's harness does. This needs Linux's `/proc`.

use std::collections::HashMap;
use std::fs;
use std::time::Duration;

use crate::{Limits, RunError};

const INTERVAL: Duration = Duration::from_millis(500);

/// Ends once a process that descends from `leader` has passed a limit.
pub(crate) async fn until_exceeded(leader: Option<u32>, limits: Limits) -> RunError {
    // The quarter that is left keeps the kernel from killing the user's own programs.
    let max_memory = field("/proc/meminfo", "MemTotal:").map_or(u64::MAX, |total| total / 4 * 3);
    loop {
        tokio::time::sleep(INTERVAL).await;
        for process in with_descendants(leader) {
            for stream in [1, 2] {
                let file = fs::metadata(format!("/proc/{process}/fd/{stream}"));
                if file.is_ok_and(|file| file.is_file() && file.len() > limits.output) {
                    return RunError::TooMuchOutput(limits.output);
                }
            }
            let memory = field(&format!("/proc/{process}/status"), "RssAnon:");
            if memory.is_some_and(|memory| memory > max_memory) {
                return RunError::TooMuchMemory;
            }
        }
    }
}

fn with_descendants(leader: Option<u32>) -> Vec<u32> {
    let mut children: HashMap<u64, Vec<u32>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(process) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && let Some(parent) = field(&format!("/proc/{process}/status"), "PPid:")
        {
            children.entry(parent).or_default().push(process);
        }
    }
    let mut processes = Vec::new();
    let mut pending = Vec::from_iter(leader);
    while let Some(process) = pending.pop() {
        processes.push(process);
        pending.extend(children.remove(&process.into()).unwrap_or_default());
    }
    processes
}

/// The number after `name` in a table of `/proc`.
fn field(file: &str, name: &str) -> Option<u64> {
    let table = fs::read_to_string(file).ok()?;
    let value = table.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}
