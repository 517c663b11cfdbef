//! What one team server asks of PostgreSQL, and what it still does while a writer holds the others up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use futures_util::future::{join_all, try_join_all};
use qarail_testkit::{Connection, Postgres, Scratch, Server};
use serde_json::{Value, json};
use sqlx::Connection as _;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

use crate::programs;

fn issue(number: usize) -> Value {
    json!({"title": format!("Order {number} has no currency"), "body": "The spec requires one."})
}

#[tokio::test]
async fn a_call_makes_few_round_trips() -> Result<()> {
    let postgres = Postgres::start_quick()?;
    let scratch = Scratch::empty()?.on_postgres(&postgres.url())?;
    let token = scratch.token("SOLO").await?;
    let (url, round_trips) = count_round_trips(scratch.state().parse()?).await?;
    let tracker = scratch.server(programs().server(Server::Tracker));
    let server = tracker.envs([("QARAIL_STATE", url.as_str())]).start_http().await?;
    let mut client = Connection::open(server.address(), &token).await?;

    // The first call prepares its statements, and one after a pause tests its connection.
    let mut fewest = async |tool: &str, arguments: fn(usize) -> Value| {
        let mut fewest = usize::MAX;
        for number in 0..5 {
            round_trips.store(0, Ordering::SeqCst);
            let answer = client.call(tool, arguments(number)).await?;
            assert!(answer["error"].is_null(), "{answer}");
            fewest = fewest.min(round_trips.load(Ordering::SeqCst));
        }
        anyhow::Ok(fewest)
    };
    // Each count has one for the token.
    assert_eq!(fewest("create_issue", issue).await?, 16);
    assert_eq!(fewest("get_issue", |_| json!({"key": "QA-1"})).await?, 2);
    assert_eq!(fewest("put_artifact", |n| json!({"name": n.to_string(), "content": ""})).await?, 4);
    Ok(())
}

#[tokio::test]
async fn writers_that_wait_and_hang_up_starve_no_reader() -> Result<()> {
    let postgres = Postgres::start_quick()?;
    let scratch = Scratch::empty()?.on_postgres(&postgres.url())?;
    let token = scratch.token("SOLO").await?;
    let server = scratch.server(programs().server(Server::Tracker)).start_http().await?;
    let call = async |tool: &str, arguments| {
        Connection::open(server.address(), &token).await?.call(tool, arguments).await
    };
    call("create_issue", issue(0)).await?;

    let mut in_the_way = scratch.store().write().await?;
    for _ in 0..8 {
        let patience = Duration::from_millis(250);
        let writers =
            (1..=4).map(|n| tokio::time::timeout(patience, call("create_issue", issue(n))));
        assert!(join_all(writers).await.iter().all(Result::is_err), "a writer did not wait");
        // PostgreSQL would take the lock from a holder that has gone quiet.
        in_the_way.current_run().await?;
    }
    let mut observer = sqlx::PgConnection::connect(&scratch.state()).await?;
    let waiting = sqlx::query_scalar("SELECT COUNT(*) FROM pg_locks WHERE NOT granted");
    let waiting: i64 = waiting.fetch_one(&mut observer).await?;
    assert!(waiting <= 2, "{waiting} connections wait for a lock");

    for read in try_join_all((0..20).map(|_| call("get_issue", json!({"key": "QA-1"})))).await? {
        assert_eq!(read["key"], "QA-1", "{read}");
    }
    let stored = call("put_artifact", json!({"name": "a.log", "content": ""})).await?;
    assert_eq!(stored["uri"], "artifact://default/a.log", "{stored}");

    in_the_way.commit().await?;
    assert_eq!(call("create_issue", issue(5)).await?["key"], "QA-2");
    Ok(())
}

/// Puts a proxy before the `database`. Returns its URL, and how many answers have passed it.
async fn count_round_trips(mut database: Url) -> Result<(Url, Arc<AtomicUsize>)> {
    let behind = database.socket_addrs(|| None)?[0];
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    database.set_port(Some(listener.local_addr()?.port())).unwrap();
    database.set_query(Some("sslmode=disable"));

    let count = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&count);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let server = TcpStream::connect(behind).await.unwrap();
            tokio::spawn(relay(client, server, Arc::clone(&counted)));
        }
    });
    Ok((database, count))
}

async fn relay(client: TcpStream, server: TcpStream, count: Arc<AtomicUsize>) -> Result<()> {
    /// The type of the message that ends each of PostgreSQL's answers.
    const READY_FOR_QUERY: u8 = b'Z';
    client.set_nodelay(true)?;
    let (mut from_client, mut to_client) = client.into_split();
    let (mut from_server, mut to_server) = server.into_split();
    tokio::spawn(async move { tokio::io::copy(&mut from_client, &mut to_server).await });
    loop {
        let kind = from_server.read_u8().await?;
        let length = from_server.read_u32().await?;
        let mut body = vec![0; length as usize - size_of::<u32>()];
        from_server.read_exact(&mut body).await?;
        if kind == READY_FOR_QUERY {
            count.fetch_add(1, Ordering::SeqCst);
        }
        to_client.write_all(&[&[kind][..], &length.to_be_bytes(), &body].concat()).await?;
    }
}
