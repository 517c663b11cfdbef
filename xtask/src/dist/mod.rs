//! What a release has for this machine: a wheel, and an archive that also holds the manual and
//! shell completions.

mod notices;
mod wheel;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use qarail_testkit::{Programs, command, workspace};
use sha2::{Digest, Sha256};
use tar::{Archive, Builder, Header};

use crate::metadata::LICENCES;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A file of the archive. They are laid out as under `/usr/local`, where shells look too.
struct Entry {
    path: String,
    bytes: Vec<u8>,
}

pub(crate) fn run() -> Result<()> {
    let host = command::trimmed_output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let folder = workspace::target_dir().join("dist");
    // The files of an earlier version must not be released with these.
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let notices = notices::text(&host)?;
    let wheel = wheel::build(&host, &notices, &folder)?;

    // The archive takes its programs from the wheel, so that both hold the same bytes.
    let installed = tempfile::tempdir()?;
    let mut entries = program_files(&wheel::install(&wheel, installed.path())?)?;
    entries.extend(documents(notices)?);
    let name = format!("qarail-{VERSION}-{host}");
    let packed = pack(&name, entries)?;
    try_out(&name, &packed)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    fs::write(&archive, packed)?;

    for file in [wheel, archive] {
        write_checksum(&file)?;
        println!("{}", file.display());
    }
    Ok(())
}

fn write_checksum(file: &Path) -> Result<()> {
    let name = file.file_name().unwrap_or_default().display();
    let line = format!("{}  {name}\n", hex::encode(Sha256::digest(fs::read(file)?)));
    Ok(fs::write(file.with_added_extension("sha256"), line)?)
}

/// The programs and their completions.
fn program_files(programs: &Programs) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for name in Programs::NAMES {
        let program = programs.named(name);
        entries.push(Entry { path: format!("bin/{name}"), bytes: fs::read(&program)? });
        for (shell, path) in [
            ("bash", format!("share/bash-completion/completions/{name}")),
            ("fish", format!("share/fish/vendor_completions.d/{name}.fish")),
            ("zsh", format!("share/zsh/site-functions/_{name}")),
        ] {
            let script = command::output(Command::new(&program).args(["completions", shell]))?;
            entries.push(Entry { path, bytes: script.into() });
        }
    }
    Ok(entries)
}

/// The manual, the licences and the notices.
fn documents(notices: String) -> Result<Vec<Entry>> {
    let mut git = Command::new("git");
    git.current_dir(workspace::root()).args(["ls-files", "README.md", "CHANGELOG.md", "docs"]);
    let manual = command::output(&mut git)?;

    let mut entries = Vec::new();
    for name in LICENCES.into_iter().chain(manual.lines()) {
        let bytes = fs::read(workspace::root().join(name))?;
        entries.push(Entry { path: format!("share/doc/qarail/{name}"), bytes });
    }
    let path = "share/doc/qarail/THIRD-PARTY-NOTICES".to_owned();
    entries.push(Entry { path, bytes: notices.into() });
    Ok(entries)
}

/// No owner or time is recorded, so the same programs give the same archive.
fn pack(folder: &str, entries: Vec<Entry>) -> Result<Vec<u8>> {
    let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for Entry { path, bytes } in entries {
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
    for program in Programs::NAMES {
        let mut unpacked = Command::new(folder.path().join(name).join("bin").join(program));
        unpacked.arg("--version").current_dir(&folder).env_clear();
        let version = command::trimmed_output(&mut unpacked)?;
        ensure!(version == format!("{program} {VERSION}"), "`{program}` says `{version}`");
    }
    Ok(())
}
