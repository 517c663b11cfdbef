//! Confinement by bubblewrap.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tokio::process::Command;

use crate::{Access, Job, Mount};

/// Control groups stay shared, since Java fails where it cannot find its own among the mounts.
const ISOLATION: [&str; 12] = [
    "--unshare-user-try",
    "--unshare-ipc",
    "--unshare-pid",
    "--unshare-uts",
    "--die-with-parent",
    "--new-session",
    // Root could otherwise mount the system again, writable.
    "--cap-drop",
    "ALL",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
];

pub(crate) fn find() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join("bwrap")).find(|program| program.is_file())
}

/// One change to the file system that the job sees.
struct Step {
    at: PathBuf,
    /// bubblewrap's option, with its arguments but for `at`.
    option: Vec<OsString>,
}

impl Step {
    fn new(option: &str, from: &Path, at: &Path) -> Self {
        Self { at: at.to_owned(), option: vec![option.into(), from.into()] }
    }

    fn empty_folder(at: &Path) -> Self {
        Self { at: at.to_owned(), option: vec!["--tmpfs".into()] }
    }
}

/// The command, and a file that has to stay open until the command has started.
pub(crate) fn command(
    program: &Path,
    access: &Access,
    job: &Job,
) -> io::Result<(Command, OwnedFd)> {
    let mut command = Command::new(program);
    command.args(ISOLATION).env_clear();
    if !access.has_network {
        command.arg("--unshare-net");
    }
    let mut steps = steps(access, &job.mounts)?;
    // A folder has to be in place before what lies in it. Of two steps at one path, the later counts.
    steps.sort_by_key(|step| step.at.components().count());
    for step in steps {
        command.args(step.option).arg(step.at);
    }
    let variables = variables(job)?;
    command.arg("--args").arg(variables.as_raw_fd().to_string());
    command.args(["--remount-ro", "/", "--chdir"]).arg(&job.folder).arg("--").args(&job.command);
    Ok((command, variables))
}

/// The options that set the job's variables, in an open file that a new process inherits.
///
/// bubblewrap itself is not confined, so it must not start with a variable such as `LD_PRELOAD`.
/// On the command line, their values would show in the list of processes.
fn variables(job: &Job) -> io::Result<OwnedFd> {
    let mut file = tempfile::tempfile_in(job.log.parent().unwrap_or(Path::new(".")))?;
    for (name, value) in &job.variables {
        // A null byte would begin another option.
        if name.contains('\0') || value.contains('\0') {
            return Err(io::Error::other("a variable holds a null byte"));
        }
        file.write_all(format!("--setenv\0{name}\0{value}\0").as_bytes())?;
    }
    file.rewind()?;
    Ok(rustix::io::dup(&file)?)
}

fn steps(access: &Access, mounts: &[Mount]) -> io::Result<Vec<Step>> {
    let is_in_readable_folder =
        |path: &Path| path.parent().is_some_and(|above| access.can_read(above));
    let mut steps = Vec::new();
    for path in access.hidden.iter().filter(|path| is_in_readable_folder(path)) {
        steps.push(if path.is_dir() {
            Step::empty_folder(path)
        } else {
            Step::new("--ro-bind", Path::new("/dev/null"), path)
        });
    }
    for path in access.readable.iter().filter(|path| !is_in_readable_folder(path)) {
        // A link stays one, since programs find the rest of their installation through it.
        steps.push(match path.canonicalize() {
            Ok(real) if real != *path => Step::new("--symlink", &real, path),
            _ => Step::new("--ro-bind", path, path),
        });
    }
    for mount in mounts {
        match mount {
            Mount::Folder { real, at } => steps.push(Step::new("--bind", real, at)),
            Mount::ReadOnly { real, at } => steps.push(Step::new("--ro-bind", real, at)),
            Mount::Overlay { original, changes, at } => {
                let mut option = vec!["--overlay-src".into(), original.into(), "--overlay".into()];
                for name in ["files", "work"] {
                    fs::create_dir_all(changes.join(name))?;
                    option.push(changes.join(name).into());
                }
                steps.push(Step { at: at.clone(), option });
            }
        }
    }
    for path in &access.writable {
        steps.push(Step::new("--bind", path, path));
    }
    Ok(steps)
}
