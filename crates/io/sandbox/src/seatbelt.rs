//! Confinement by the sandbox of macOS. It has not been tried on a Mac.

use std::ffi::OsString;
use std::path::PathBuf;

use tokio::process::Command;

use crate::{Access, Job, Mount};

/// Of two rules that match, the later counts.
const PROFILE: &str = r#"(version 1)
(allow default)
(deny file-read-data file-write*)
(allow file-read-data (literal "/") (subpath "/dev") (subpath "/private/var/db"))
(allow file-write-data (subpath "/dev"))
"#;

const NO_NETWORK: &str = r#"(deny network-outbound)
(allow network-outbound (remote ip "localhost:*"))
"#;

const READ: &str = "file-read-data";
const READ_AND_WRITE: &str = "file-read-data file-write*";

/// Allows `operations` on `path` and on all below it.
struct Rule {
    operations: &'static str,
    path: PathBuf,
}

pub(crate) fn command(access: &Access, job: &Job) -> Command {
    let mut rules = Vec::new();
    for path in access.readable_around_hidden() {
        rules.push(Rule { operations: READ, path });
    }
    for path in &access.writable {
        rules.push(Rule { operations: READ_AND_WRITE, path: path.clone() });
    }
    for mount in &job.mounts {
        match mount {
            Mount::Folder { real, .. } => {
                rules.push(Rule { operations: READ_AND_WRITE, path: real.clone() });
            }
            Mount::ReadOnly { real, .. } => {
                rules.push(Rule { operations: READ, path: real.clone() })
            }
            Mount::Overlay { .. } => {}
        }
    }

    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = PROFILE.to_owned();
    for (index, Rule { operations, path }) in rules.into_iter().enumerate() {
        // Paths go in as parameters, so that none can be read as part of the profile.
        profile += &format!("(allow {operations} (subpath (param \"P{index}\")))\n");
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        command.arg("-D").arg(parameter);
    }
    if !access.has_network {
        profile += NO_NETWORK;
    }
    command.args(["-p", &profile, "--"]).args(&job.command);
    command.current_dir(&job.folder).env_clear().envs(&job.variables);
    command
}
