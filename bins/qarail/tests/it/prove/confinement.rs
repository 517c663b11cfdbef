//! What the tests can and cannot reach, under each confinement.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, kill_process};

use super::{Repository, entries};

const HEADER: &str = "import os, pathlib, socket, subprocess, unittest\nimport rate\n\nclass Reach(unittest.TestCase):\n    \
                      def test_import(self):\n        self.assertTrue(rate.RATE)\n";

/// A repository whose change mends a rate, with a test of that which also runs `body`.
fn fix_that_runs(body: &str) -> Result<Repository> {
    let repository = Repository::new(&[
        ("rate.py", "RATE = 19\n"),
        ("test_rate.py", HEADER),
        (".gitignore", ".env\n"),
    ])?;
    repository.write("rate.py", "RATE = 20\n")?;
    let folder = repository.scratch.root().with_file_name("");
    let body = body.replace("SCRATCH/", folder.to_str().unwrap()).replace('\n', "\n        ");
    let test = format!(
        "\n    def test_rate(self):\n        {body}\n        self.assertEqual(rate.RATE, 20)\n"
    );
    repository.append("test_rate.py", &test)?;
    Ok(repository)
}

/// Asserts that the test is stopped with a hint at `setting`, and passes once `opening` is set.
fn assert_closed_until(repository: &Repository, setting: &str, opening: &str) -> Result<()> {
    let without_bubblewrap = repository.path_without_bubblewrap()?;
    let config = repository.scratch.home().join("open.yaml");
    fs::write(
        &config,
        format!("thresholds: {{flake_runs: 2}}\ntarget: {{confinement: {{{opening}}}}}"),
    )?;
    for path in [std::env::var("PATH")?, without_bubblewrap] {
        let prove = |arguments: &[&str]| {
            let mut command = repository.command(arguments);
            repository.outcome(command.env("PATH", &path).env("SHOP_TOKEN", "secret").output()?)
        };
        prove(&[])?.assert(1, &["still_fails", &format!("`target.confinement.{setting}")]);
        prove(&["--config", config.to_str().unwrap()])?.assert(0, &["test_rate"]);
    }
    Ok(())
}

#[test]
fn a_write_outside_the_tree() -> Result<()> {
    needs!("python3", "bwrap");
    let repository = fix_that_runs("__import__('tempfile').mkstemp(dir='SCRATCH/home/out')")?;
    let folder = repository.scratch.home().join("out");
    fs::create_dir(&folder)?;
    for proof in repository.prove_both_ways()? {
        proof.assert(1, &["still_fails"]);
    }
    assert_eq!(entries(&folder).len(), 0);
    assert_closed_until(&repository, "write: [/scratch/home/out]", "write: ['~/out']")
}

#[test]
fn a_credential_in_the_home_folder() -> Result<()> {
    needs!("python3", "bwrap");
    let repository = fix_that_runs("pathlib.Path('SCRATCH/home/.netrc').read_text()")?;
    fs::write(repository.scratch.home().join(".netrc"), "password")?;
    assert_closed_until(&repository, "read: [/scratch/home/.netrc]", "read: ['~/.netrc']")
}

#[test]
fn an_ignored_file_of_the_checkout() -> Result<()> {
    needs!("python3", "bwrap");
    let repository = fix_that_runs("pathlib.Path('.env').read_text()")?;
    repository.write(".env", "PASSWORD=secret")?;
    assert_closed_until(&repository, "read: [.env]", "read: [.env]")
}

#[test]
fn a_variable_of_the_person() -> Result<()> {
    needs!("python3", "bwrap");
    let repository = fix_that_runs("os.environ['SHOP_TOKEN']")?;
    assert_closed_until(&repository, "variables: [SHOP_TOKEN]", "variables: [SHOP_TOKEN]")
}

#[test]
fn a_server_of_the_person() -> Result<()> {
    needs!("python3", "bwrap");
    let server = TcpListener::bind("127.0.0.1:0")?;
    let port = server.local_addr()?.port();
    let repository =
        fix_that_runs(&format!("socket.create_connection(('127.0.0.1', {port})).close()"))?;
    assert_closed_until(&repository, "network: true", "network: true")
}

#[test]
fn the_checkout_the_state_and_the_cache_are_out_of_reach() -> Result<()> {
    needs!("python3", "bwrap");
    let body = "\
for path in ['project/.env', 'project/.git/config', 'project/.qarail/qarail.db']:
    self.assertRaises(OSError, pathlib.Path('SCRATCH/' + path).read_text)
self.assertRaises(OSError, pathlib.Path('SCRATCH/home/.cache/qarail/results/forged').touch)";
    let repository = fix_that_runs(body)?;
    repository.write(".env", "PASSWORD=secret")?;
    repository.write(".qarail/qarail.db", "state")?;
    fs::create_dir_all(repository.scratch.home().join(".cache/qarail/results"))?;
    for proof in repository.prove_both_ways()? {
        proof.assert(0, &["19 != 20"]);
    }
    Ok(())
}

#[test]
fn its_own_server_and_folders_are_open() -> Result<()> {
    needs!("python3", "bwrap");
    let body = "\
server = socket.create_server(('127.0.0.1', 0))
socket.create_connection(server.getsockname()).close()
server.close()
for folder in ['.', os.environ['HOME'], os.environ['TMPDIR']]:
    pathlib.Path(folder, 'locked').mkdir()
    pathlib.Path(folder, 'locked/file').touch()
    pathlib.Path(folder, 'locked').chmod(0o500)";
    let repository = fix_that_runs(body)?;
    for proof in repository.prove_both_ways()? {
        proof.assert(0, &["19 != 20"]);
    }
    assert_eq!(entries(&repository.temp()).len(), 0);
    Ok(())
}

#[test]
fn it_confines_a_user_who_is_not_root() -> Result<()> {
    const NOBODY: u32 = 65_534;
    needs!("python3", "bwrap");
    let body = "self.assertRaises(OSError, pathlib.Path('SCRATCH/home/.gitconfig').read_text)";
    let repository = fix_that_runs(body)?;
    let folder = repository.scratch.root().with_file_name("");
    // The build's folder may be closed to other users.
    let program = folder.join("qarail");
    fs::hard_link(env!("CARGO_BIN_EXE_qarail"), &program)
        .or_else(|_| fs::copy(env!("CARGO_BIN_EXE_qarail"), &program).map(drop))?;
    let mut command = repository.tool(program.to_str().unwrap());
    command.arg("prove").env("PATH", "/usr/bin:/bin");
    if rustix::process::geteuid().is_root() {
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755))?;
        repository.run(&format!("chown -R {NOBODY} . ../home ../tmp"))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    repository.outcome(command.output()?)?.assert(0, &["confined by bubblewrap"]);
    assert_eq!(entries(&repository.temp()).len(), 0);
    Ok(())
}

/// Starts a proof whose test leaves a daemon and then hangs. The daemon is `sleep MARK`.
fn start_hanging(repository: &Repository, path: &str, mark: &str) -> Result<Child> {
    let mut command = repository.command(&[]);
    let child = command.env("PATH", path).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    wait_until(|| is_sleeping(mark))?;
    Ok(child)
}

fn hanging(mark: &str) -> Result<Repository> {
    fix_that_runs(&format!("subprocess.run(['sleep', '{mark}'], start_new_session=True)"))
}

fn is_sleeping(mark: &str) -> bool {
    let wanted = format!("sleep\0{mark}\0");
    let processes = entries("/proc".as_ref());
    processes.iter().any(|process| {
        fs::read(process.join("cmdline")).is_ok_and(|words| words == wanted.as_bytes())
    })
}

fn wait_until(condition: impl Fn() -> bool) -> Result<()> {
    for _ in 0..2400 {
        if condition() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("it did not happen within two minutes")
}

#[test]
fn an_interrupt_leaves_no_process_and_no_tree() -> Result<()> {
    needs!("python3", "bwrap");
    let mark = format!("600.1{}", std::process::id());
    let repository = hanging(&mark)?;
    for path in [std::env::var("PATH")?, repository.path_without_bubblewrap()?] {
        let mut qarail = start_hanging(&repository, &path, &mark)?;
        kill_process(Pid::from_child(&qarail), Signal::INT)?;
        assert_eq!(qarail.wait()?.code(), Some(130));
        wait_until(|| !is_sleeping(&mark))?;
        assert_eq!(entries(&repository.temp()).len(), 0);
    }
    Ok(())
}

#[test]
fn the_next_run_clears_up_after_a_kill() -> Result<()> {
    needs!("python3", "bwrap");
    let mark = format!("600.2{}", std::process::id());
    let repository = hanging(&mark)?;
    for path in [std::env::var("PATH")?, repository.path_without_bubblewrap()?] {
        let mut qarail = start_hanging(&repository, &path, &mark)?;
        qarail.kill()?;
        qarail.wait()?;
        assert_eq!(entries(&repository.temp()).len(), 1);

        repository.prove(&["main..main"])?.assert(1, &["the two versions have the same files"]);
        wait_until(|| !is_sleeping(&mark))?;
        assert_eq!(entries(&repository.temp()).len(), 0);
    }
    Ok(())
}

#[test]
fn a_change_cannot_ask_for_the_persons_files() -> Result<()> {
    needs!("node", "bwrap");
    let test = "const fs = require('fs'), assert = require('assert');\n\
                require('node:test')('reads nothing', () => \
                assert(!fs.existsSync('.env') && !fs.existsSync('node_modules/key')));\n";
    let repository = Repository::new(&[("a.test.js", test), (".gitignore", ".env\n")])?;
    let private = repository.scratch.home().join("private");
    fs::create_dir(&private)?;
    fs::write(private.join("key"), "secret")?;
    repository.write(".env", "PASSWORD=secret")?;
    repository.write(".gitignore", "")?;
    std::os::unix::fs::symlink(&private, repository.scratch.root().join("node_modules"))?;
    repository.prove(&["--no-regression"])?.assert(0, &["1 test passes before and after"]);
    Ok(())
}

#[test]
fn the_variables_of_a_script_do_not_reach_bubblewrap_itself() -> Result<()> {
    needs!("node", "bwrap");
    let repository = Repository::new(&[("notes.txt", "")])?;
    let outside = repository.scratch.home().join("outside");
    fs::create_dir(&outside)?;
    let script = format!("LD_DEBUG=files LD_DEBUG_OUTPUT={}/log node --test", outside.display());
    repository.write("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))?;
    repository.write("a.test.js", "require('node:test')('adds', () => {});")?;
    repository.prove(&[])?.assert(1, &["no_red"]);
    assert_eq!(entries(&outside).len(), 0);
    Ok(())
}
