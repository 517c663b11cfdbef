//! What a confined process may reach outside its own folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The operating system, and what is installed for everyone.
const SYSTEM: [&str; 17] = [
    "/Applications",
    "/Library",
    "/System",
    "/bin",
    "/etc",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix",
    "/opt",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
    "/var/cache/fontconfig",
];

/// The credentials among those, which root could otherwise read.
const SYSTEM_SECRETS: [&str; 12] = [
    "/etc/docker",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/krb5.keytab",
    "/etc/kubernetes",
    "/etc/letsencrypt",
    "/etc/environment",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/wireguard",
];

/// Where version managers and installers keep programs in a home folder.
const HOME_TOOLS: [&str; 16] = [
    ".asdf",
    ".local/bin",
    ".local/lib",
    ".local/pipx",
    ".local/share/fnm",
    ".local/share/mise",
    ".local/share/pipx",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".nvm",
    ".pyenv",
    ".rbenv",
    ".sdkman/candidates",
    ".tool-versions",
    ".volta",
    "Library/Python",
];

/// A link may lead to another this many times.
const MAX_LINKS: usize = 10;

/// The paths and the network that a process may use. All that is not named is out of reach.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub(crate) readable: BTreeSet<PathBuf>,
    pub(crate) writable: BTreeSet<PathBuf>,
    /// Out of reach even where they lie in a readable folder.
    pub(crate) hidden: BTreeSet<PathBuf>,
    pub(crate) has_network: bool,
}

impl Access {
    /// Reads of the operating system, and nothing else.
    pub fn system() -> Self {
        let mut access = Self::default();
        for folder in SYSTEM {
            access.allow_reading(Path::new(folder));
        }
        for secret in SYSTEM_SECRETS {
            access.hide(Path::new(secret));
        }
        access
    }

    /// Lets it read `path`, if that exists.
    pub fn allow_reading(&mut self, path: &Path) {
        if let Ok(real) = path.canonicalize() {
            self.readable.insert(path.components().collect());
            self.readable.insert(real);
        }
    }

    /// Lets it write `path`, if that exists.
    pub fn allow_writing(&mut self, path: &Path) {
        if let Ok(real) = path.canonicalize() {
            self.writable.insert(path.components().collect());
            self.writable.insert(real);
        }
    }

    /// Lets it use the network.
    pub fn allow_network(&mut self) {
        self.has_network = true;
        // This is often a link into `/run`.
        self.allow_reading(Path::new("/etc/resolv.conf"));
    }

    /// Keeps `path` from it, but for what is allowed inside `path` by name.
    pub fn hide(&mut self, path: &Path) {
        // A user whose home folder is the root has nothing of their own there.
        if let Ok(real) = path.canonicalize()
            && real.parent().is_some()
        {
            self.hidden.insert(real);
        }
    }

    /// Lets it run the programs of the version managers in `home`.
    pub fn allow_tools_in(&mut self, home: &Path) {
        for tool in HOME_TOOLS {
            self.allow_reading(&home.join(tool));
        }
    }

    /// Lets it run the programs in `folder`, with the installation that the folder is part of.
    pub fn allow_programs_in(&mut self, folder: &Path) {
        if self.holds_hidden(folder) {
            return;
        }
        self.allow_reading(folder);
        // A program of Node needs the packages beside its own.
        let outermost = folder.ancestors().filter(|above| above.ends_with("node_modules")).last();
        if let Some(packages) = outermost {
            self.allow_reading(packages);
        }

        // `~/.cargo/bin` and `~/.local/bin` lie beside credentials, and not in an installation.
        let Some(above) = folder.parent() else { return };
        let has_libraries = ["lib", "libexec", "pkg"].iter().any(|name| above.join(name).is_dir());
        // A project of the user's may have a `bin` and a `lib` too.
        let is_project = [".git", ".env"].iter().any(|name| above.join(name).exists());
        if has_libraries && !is_project && !above.ends_with(".local") && !self.holds_hidden(above) {
            self.allow_reading(above);
        }
    }

    /// Lets it run `program`, wherever the links to that lead.
    pub fn allow_program(&mut self, program: &Path) {
        let mut program = program.to_owned();
        for _ in 0..MAX_LINKS {
            let Some(folder) = program.parent() else { return };
            let Ok(real_folder) = folder.canonicalize() else { return };
            if folder.components().all(|part| part.as_os_str() != "..") {
                self.allow_programs_in(folder);
            }
            self.allow_programs_in(&real_folder);
            let Ok(target) = fs::read_link(&program) else { return };
            program = real_folder.join(target);
        }
    }

    /// The paths that it may read, as they were named and with links resolved.
    pub fn readable(&self) -> impl Iterator<Item = &Path> {
        self.readable.iter().map(PathBuf::as_path)
    }

    /// Whether it shares the network or a writable folder with other processes.
    pub fn is_shared(&self) -> bool {
        self.has_network || !self.writable.is_empty()
    }

    /// Whether it may read `path`, in which no link is left.
    pub fn can_read(&self, path: &Path) -> bool {
        for above in path.ancestors() {
            if self.readable.contains(above) || self.writable.contains(above) {
                return true;
            }
            if self.hidden.contains(above) {
                return false;
            }
        }
        false
    }

    fn holds_hidden(&self, folder: &Path) -> bool {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        self.hidden.iter().any(|hidden| hidden.starts_with(&real))
    }

    /// The readable paths, with each folder that holds something hidden replaced by its other
    /// contents. It is for a confinement that can only allow.
    pub(crate) fn readable_around_hidden(&self) -> Vec<PathBuf> {
        let mut allowed = Vec::new();
        let real: BTreeSet<PathBuf> =
            self.readable.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let mut pending = Vec::from_iter(real);
        while let Some(path) = pending.pop() {
            let has_hidden_part =
                self.hidden.iter().any(|hidden| *hidden != path && hidden.starts_with(&path));
            if !has_hidden_part {
                allowed.push(path);
                continue;
            }
            for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
                if !self.hidden.contains(&entry.path()) && !entry.path().is_symlink() {
                    pending.push(entry.path());
                }
            }
        }
        allowed
    }
}
