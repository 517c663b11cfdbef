//! A process's connections to the database.
//!
//! sqlx's own pool pings each connection that comes back, which doubles the round trips of a read. It
//! also lets writers that wait for a lock take every connection.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sqlx::{AnyConnection, AssertSqlSafe, Connection as _};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::connection::Connection;
use crate::dialect::{CONNECT_TIMEOUT, Dialect, LOCK_TIMEOUT};
use crate::error::{Result, StoreError};
use crate::schema;

/// The database may have been restarted under a connection that has lain idle for longer.
const TRUSTED_IDLE_TIME: Duration = Duration::from_secs(1);

const IN_MEMORY: &str = "sqlite::memory:";

/// What a connection is wanted for. Each purpose has a queue of its own, so none can starve another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reading,
    /// One statement that only adds, and needs no [`Transaction`](crate::Transaction).
    Adding,
    Transaction,
}

pub(crate) struct Pool {
    dialect: Dialect,
    url: String,
    /// The last to come back is the first to go out, so a quiet process makes do with one.
    idle: Mutex<Vec<Idle>>,
    reading: Arc<Semaphore>,
    adding: Arc<Semaphore>,
    transactions: Arc<Semaphore>,
}

struct Idle {
    connection: AnyConnection,
    since: Instant,
}

/// A connection that is out of its pool, with its place in its purpose's queue.
#[derive(Debug)]
pub(crate) struct Loan {
    pub(crate) connection: AnyConnection,
    pool: Arc<Pool>,
    _place: OwnedSemaphorePermit,
}

impl Pool {
    /// A pool on a database whose schema is up to date.
    pub(crate) async fn open(dialect: Dialect, url: String) -> Result<Arc<Self>> {
        let pool = Self::new(dialect, url);
        schema::bring_up_to_date(&mut pool.lend(Purpose::Transaction).await?).await?;
        Ok(pool)
    }

    /// A pool on an empty store in memory.
    pub(crate) fn empty() -> Arc<Self> {
        Self::new(Dialect::Sqlite, IN_MEMORY.to_owned())
    }

    fn new(dialect: Dialect, url: String) -> Arc<Self> {
        sqlx::any::install_default_drivers();
        let queue = |purpose| Arc::new(Semaphore::new(dialect.connections_for(purpose)));
        Arc::new(Self {
            dialect,
            url,
            idle: Mutex::default(),
            reading: queue(Purpose::Reading),
            adding: queue(Purpose::Adding),
            transactions: queue(Purpose::Transaction),
        })
    }

    pub(crate) async fn lend(self: &Arc<Self>, purpose: Purpose) -> Result<Connection> {
        let queue = match purpose {
            Purpose::Reading => &self.reading,
            Purpose::Adding => &self.adding,
            Purpose::Transaction => &self.transactions,
        };
        let Ok(Ok(place)) = timeout(LOCK_TIMEOUT, Arc::clone(queue).acquire_owned()).await else {
            if purpose == Purpose::Reading {
                return Err(StoreError::Unreachable("no connection was to be had".to_owned()));
            }
            return Err(StoreError::Locked);
        };
        let idle = self.take_idle().await;
        let is_new = idle.is_none();
        let connection = match idle {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let loan = Loan { connection, pool: Arc::clone(self), _place: place };
        let mut connection = Connection::new(loan, self.dialect);
        // In memory, each connection has a database of its own.
        if is_new && self.url == IN_MEMORY {
            schema::bring_up_to_date(&mut connection).await?;
        }
        Ok(connection)
    }

    async fn take_idle(&self) -> Option<AnyConnection> {
        let Idle { mut connection, since } = self.idle().pop()?;
        let is_trusted = self.dialect == Dialect::Sqlite || since.elapsed() < TRUSTED_IDLE_TIME;
        if is_trusted || matches!(timeout(CONNECT_TIMEOUT, connection.ping()).await, Ok(Ok(()))) {
            return Some(connection);
        }
        self.forget_idle();
        None
    }

    async fn connect(&self) -> Result<AnyConnection> {
        let connect = async {
            let mut connection = AnyConnection::connect(&self.url).await?;
            sqlx::raw_sql(AssertSqlSafe(self.dialect.settings())).execute(&mut connection).await?;
            Ok(connection)
        };
        if self.dialect == Dialect::Sqlite {
            return connect.await;
        }
        timeout(CONNECT_TIMEOUT, connect).await.unwrap_or_else(|_| Err(StoreError::no_connection()))
    }

    /// Whatever broke one connection has most likely broken the others too.
    fn forget_idle(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Loan {
    pub(crate) fn give_back(self) {
        self.pool.idle().push(Idle { connection: self.connection, since: Instant::now() });
    }

    /// Gives the connection back once it has run `statement`, and with that all that was sent before.
    ///
    /// The place is kept until then. PostgreSQL goes on waiting for a lock though its client has hung
    /// up, so callers who gave up could otherwise take all of its connections.
    pub(crate) async fn give_back_after(mut self, statement: &'static str) {
        let run = sqlx::raw_sql(statement).execute(&mut self.connection);
        match timeout(LOCK_TIMEOUT + CONNECT_TIMEOUT, run).await {
            Ok(Ok(_)) => self.give_back(),
            Ok(Err(_)) | Err(_) => self.pool.forget_idle(),
        }
    }
}

/// The URL is left out, since it may hold a password.
impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("dialect", &self.dialect).finish_non_exhaustive()
    }
}
