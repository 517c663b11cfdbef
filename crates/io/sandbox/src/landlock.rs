//! Confinement by Landlock, which needs no program and no right to make namespaces.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::{fs, io, thread};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use tokio::process::{Child, Command};
use tokio::runtime::Handle;

use crate::{Access, Job, Mount, Port};

/// An older kernel enforces as much of this as it knows.
const NEWEST_ABI: ABI = ABI::V10;

const DEVICES: [&str; 7] =
    ["/dev/full", "/dev/null", "/dev/ptmx", "/dev/random", "/dev/shm", "/dev/urandom", "/dev/zero"];

/// The ports that Linux hands to a server which asks for any.
const FREE_PORTS: RangeInclusive<u16> = 32_768..=60_999;

/// Landlock binds a thread and all that it starts, so the process is started from a new one.
pub(crate) fn spawn(mut command: Command, access: &Access, job: &Job) -> io::Result<Child> {
    let runtime = Handle::current();
    let confine_and_spawn = || {
        if restrict(access, job).map_err(io::Error::other)? == RulesetStatus::NotEnforced {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let _runtime = runtime.enter();
        command.spawn()
    };
    let spawned = thread::scope(|scope| scope.spawn(confine_and_spawn).join());
    spawned.unwrap_or_else(|_| Err(io::Error::other("the confining thread failed")))
}

/// Whether the kernel can limit UDP, which it learnt after TCP and Unix sockets.
pub(crate) fn limits_all_sockets() -> bool {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessNet::ConnectSendUdp).is_ok()
}

fn restrict(access: &Access, job: &Job) -> Result<RulesetStatus, RulesetError> {
    let mut readable = access.readable_around_hidden();
    readable.push("/proc".into());
    let mut writable = Vec::from(DEVICES.map(PathBuf::from));
    writable.extend(access.writable.iter().cloned());
    for mount in &job.mounts {
        match mount {
            Mount::Folder { real, .. } => writable.push(real.clone()),
            Mount::ReadOnly { real, .. } => readable.push(real.clone()),
            Mount::Overlay { .. } => {}
        }
    }
    let sending = AccessNet::ConnectTcp | AccessNet::ConnectSendUdp;
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar;

    let mut ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST_ABI))?
        .scope(Scope::from_all(NEWEST_ABI))?;
    if !access.has_network {
        ruleset = ruleset.handle_access(sending)?;
    }
    let mut ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(NEWEST_ABI)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(NEWEST_ABI) & !devices))?;
    if !access.has_network {
        // Landlock knows no hosts. A test's own server gets a free port, and the user's have theirs.
        let taken = ports_in_use();
        for port in FREE_PORTS.filter(|port| !taken.contains(port)) {
            ruleset = ruleset.add_rule(NetPort::new(port, sending))?;
        }
        if let Some(Port::Reaches(port)) = job.port {
            ruleset = ruleset.add_rule(NetPort::new(port, sending))?;
        }
    }
    Ok(ruleset.restrict_self()?.ruleset)
}

/// The ports on which a server of this machine listens.
fn ports_in_use() -> BTreeSet<u16> {
    // The kernel's states of a TCP socket that listens, and of a UDP socket that is bound.
    const LISTENING: [&str; 2] = ["0A", "07"];
    let mut ports = BTreeSet::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        for line in fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default().lines() {
            let fields: Vec<&str> = line.split_whitespace().collect();
            if let [_, local, _, state, ..] = fields[..]
                && LISTENING.contains(&state)
                && let Some((_, port)) = local.rsplit_once(':')
                && let Ok(port) = u16::from_str_radix(port, 16)
            {
                ports.insert(port);
            }
        }
    }
    ports
}
