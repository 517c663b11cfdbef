//! Finds the processes that a job left behind, by a variable that they all inherit.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;

const VARIABLE: &str = "QARAIL_SCRATCH";
/// A process may start another between being found and being killed.
const MAX_ROUNDS: usize = 50;

/// Marks the processes that work in one scratch folder.
#[derive(Debug)]
pub(crate) struct Marker(PathBuf);

impl Marker {
    pub(crate) fn of(scratch: &Path) -> Self {
        Self(scratch.to_owned())
    }

    pub(crate) fn apply_to(&self, command: &mut Command) {
        command.env(VARIABLE, &self.0);
    }

    pub(crate) fn kill_marked(&self) {
        for _ in 0..MAX_ROUNDS {
            let processes = self.marked_processes();
            if processes.is_empty() {
                return;
            }
            for id in processes {
                let _ = kill_process(id, Signal::KILL);
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn marked_processes(&self) -> Vec<Pid> {
        let wanted = [VARIABLE.as_bytes(), b"=", self.0.as_os_str().as_bytes()].concat();
        let mut processes = Vec::new();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let number = entry.file_name().to_str().and_then(|name| name.parse().ok());
            let Some(id) = number.and_then(Pid::from_raw) else { continue };
            let variables = fs::read(entry.path().join("environ")).unwrap_or_default();
            if variables.split(|&byte| byte == 0).any(|variable| variable == wanted) {
                processes.push(id);
            }
        }
        processes
    }
}
