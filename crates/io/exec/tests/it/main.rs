//! Real processes, sockets and files.
#![cfg(test)]

mod heavy;

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use http::Request;
use qarail_exec::{Command, CommandError, FileLock, HttpClient, HttpError, Limits};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

fn script(text: &str) -> Command {
    Command::new("sh").args(["-c", text])
}

/// A killed process that nobody has reaped yet still has an id, so ask for its state.
async fn has_ended(id: &str) -> bool {
    for _ in 0..200 {
        let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().await.unwrap();
        if matches!(state.stdout.text().trim().chars().next(), None | Some('Z')) {
            return true;
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    false
}

#[tokio::test]
async fn a_deadline_ends_descendants_even_if_they_ignore_the_signal() {
    let command =
        script("trap '' TERM; sleep 600 & echo $!; wait").deadline(Duration::from_secs(5));
    let Err(CommandError::Timeout { stdout, .. }) = command.output().await else {
        panic!("expected a timeout");
    };
    let id = stdout.text().trim().to_owned();
    assert!(id.parse::<u32>().is_ok(), "{id}");
    assert!(has_ended(&id).await, "{id}");
}

#[tokio::test]
async fn a_descendant_that_holds_the_pipe_does_not_hold_the_call() {
    let output = script("sleep 600 & echo $!").output().await.unwrap();
    assert!(output.status.success());
    assert!(has_ended(output.stdout.text().trim()).await);
}

#[tokio::test]
async fn output_is_cut_at_the_limit_and_the_program_still_finishes() {
    let command = Command::new("cat").input(vec![b'x'; 1 << 20]).max_output(10);
    let output = command.output().await.unwrap();
    assert!(output.status.success());
    assert!(output.stdout.truncated);
    assert_eq!(output.stdout.text(), "xxxxxxxxxx");
}

#[tokio::test]
async fn the_end_of_long_output_starts_with_no_half_line_or_word() {
    for (separator, tail) in [("\n", "last words"), (" ", "last words"), ("", "words")] {
        let printed = format!("{}{separator}last words", "x".repeat(3000));
        let output = Command::new("cat").input(printed.into_bytes()).output().await.unwrap();
        assert_eq!(output.output_tail(), tail);
    }
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let error = Command::new("no-such-program").output().await.unwrap_err();
    assert_eq!(error.to_string(), "the program `no-such-program` was not found");
}

/// Answers one request with `head`, then with `filler` for as long as the client listens.
async fn ask(head: &'static str, filler: &'static str) -> Result<(u16, bool), HttpError> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        let _ = stream.read(&mut [0; 1024]).await;
        stream.write_all(head.as_bytes()).await.unwrap();
        while !filler.is_empty() && stream.write_all(filler.as_bytes()).await.is_ok() {}
    });
    let request = Request::get(url).body(Vec::new()).unwrap();
    let limits = Limits::new(Duration::from_secs(20), 1000);
    let response = HttpClient::default().send(request, limits).await?;
    Ok((response.status().as_u16(), response.body().truncated))
}

#[tokio::test]
async fn replies_are_bounded_and_redirects_are_not_followed() {
    assert_eq!(ask("HTTP/1.1 200 OK\r\n\r\n", "endless").await.unwrap(), (200, true));
    let redirect = "HTTP/1.1 302 Found\r\nlocation: /elsewhere\r\ncontent-length: 0\r\n\r\n";
    assert_eq!(ask(redirect, "").await.unwrap(), (302, false));
    assert!(ask("", "").await.unwrap_err().may_have_arrived());
}

#[test]
fn an_atomic_write_keeps_the_mode_and_leaves_hard_links_alone() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("script");
    let twin = folder.path().join("twin");
    std::fs::write(&script, "old").unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::hard_link(&script, &twin).unwrap();

    qarail_exec::write_atomically(&script, b"new").unwrap();

    assert_eq!(std::fs::read(&script).unwrap(), b"new");
    assert_eq!(std::fs::read(&twin).unwrap(), b"old");
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[tokio::test]
async fn a_lock_has_one_holder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lock");
    let held = FileLock::acquire(&path, Duration::ZERO).await.unwrap().unwrap();
    assert!(FileLock::acquire(&path, Duration::from_millis(20)).await.unwrap().is_none());
    drop(held);
    assert!(FileLock::acquire(&path, Duration::ZERO).await.unwrap().is_some());
}
