//! The release archive for this machine: the programs, their licences and shell completions.

mod notices;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use tar::{Archive, Builder, Header};

use crate::workspace::{self, LICENCES, PROGRAMS, Programs};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run() -> Result<()> {
    let host = workspace::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("qarail-{VERSION}-{}", host.trim());
    let archive = pack(&name, contents(&Programs::release()?, host.trim())?)?;
    try_out(&name, &archive)?;

    let (folder, file) = (workspace::target_dir().join("dist"), format!("{name}.tar.gz"));
    let checksum = format!("{}  {file}\n", hex::encode(Sha256::digest(&archive)));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(&file), archive)?;
    fs::write(folder.join(format!("{file}.sha256")), checksum)?;
    println!("{}", folder.join(file).display());
    Ok(())
}

/// Each file's path and bytes. They are laid out as under `/usr/local`, where shells look too.
fn contents(programs: &Programs, host: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for program in PROGRAMS {
        files.push((format!("bin/{program}"), fs::read(programs.named(program))?));
        for (shell, path) in [
            ("bash", format!("share/bash-completion/completions/{program}")),
            ("fish", format!("share/fish/vendor_completions.d/{program}.fish")),
            ("zsh", format!("share/zsh/site-functions/_{program}")),
        ] {
            let mut command = Command::new(programs.named(program));
            files.push((path, workspace::output(command.args(["completions", shell]))?.into()));
        }
    }
    let manual = workspace::output(Command::new("git").current_dir(workspace::root()).args([
        "ls-files",
        "README.md",
        "docs",
    ]))?;
    for name in LICENCES.into_iter().chain(manual.lines()) {
        files.push((format!("share/doc/qarail/{name}"), fs::read(workspace::root().join(name))?));
    }
    files.push(("share/doc/qarail/THIRD-PARTY-NOTICES".to_owned(), notices::text(host)?.into()));
    Ok(files)
}

/// No owner or time is recorded, so the same programs give the same archive.
fn pack(folder: &str, files: Vec<(String, Vec<u8>)>) -> Result<Vec<u8>> {
    let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, bytes) in files {
        let mut header = Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(if path.starts_with("bin/") { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        // Some versions of tar complain of a time of 0.
        header.set_mtime(1 << 30);
        archive.append_data(&mut header, Path::new(folder).join(path), &*bytes)?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// Unpacks the archive outside the checkout, and runs each program there.
fn try_out(name: &str, archive: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    Archive::new(GzDecoder::new(archive)).unpack(&folder)?;
    for program in PROGRAMS {
        let mut command = Command::new(folder.path().join(name).join("bin").join(program));
        let said = workspace::output(command.arg("--version").current_dir(&folder).env_clear())?;
        ensure!(said.trim() == format!("{program} {VERSION}"), "`{program}` says `{said}`");
    }
    Ok(())
}
