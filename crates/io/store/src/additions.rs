//! Writes that only add, and rest on nothing that was read: ledger entries, and artifacts.
//!
//! Most writes are such. On PostgreSQL each is one round trip, and waits for no [`Transaction`](crate::Transaction).

use sqlx::Any;
use sqlx::any::AnyArguments;
use sqlx::query::QueryAs;

use crate::artifacts::{NewArtifact, Place};
use crate::connection::Connection;
use crate::dialect::Dialect;
use crate::error::{Result, StoreError};
use crate::{ArtifactUri, Event, Origin, Source, Store, ledger, schema};

const ADD_ENTRY: &str = "CALL add_entry($1, NULL, $2, $3, $4, $5, $6, $7, $8)";
const ADD_ENTRY_AND_ARTIFACT: &str =
    "CALL add_entry($1, NULL, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)";

/// A call of PostgreSQL's `add_entry`. It answers with the store's version, and whether it added.
type Addition<'q> = QueryAs<'q, Any, (String, bool), AnyArguments>;

impl Store {
    /// Adds an entry, beginning its run if this is the first. `event` must hold no credential.
    pub async fn append(&self, origin: &Origin, event: &Event) -> Result<()> {
        if self.dialect() == Dialect::Sqlite {
            let mut transaction = self.write().await?;
            transaction.append(origin, event).await?;
            return transaction.commit().await;
        }
        let mut connection = self.connection_to_add().await?;
        send(addition(ADD_ENTRY, origin, event)?, &mut connection).await?;
        Ok(())
    }

    /// Stores an artifact as [`put_artifact`](crate::Transaction::put_artifact) does, together with
    /// the entry that `event` makes of its address.
    pub async fn add_artifact(
        &self,
        origin: &Origin,
        name: &str,
        content: &[u8],
        source: Source,
        event: impl Fn(&ArtifactUri) -> Result<Event>,
    ) -> Result<ArtifactUri> {
        if self.dialect() == Dialect::Sqlite {
            let mut transaction = self.write().await?;
            let uri = transaction.put_artifact(&origin.run, name, content, source).await?;
            transaction.append(origin, &event(&uri)?).await?;
            transaction.commit().await?;
            return Ok(uri);
        }

        let new = NewArtifact::new(&origin.run, name, content, source);
        let mut connection = self.connection_to_add().await?;
        // Most names are new, so the first try does not look.
        let mut number = 1;
        loop {
            let uri = new.uri(number);
            let with_artifact = addition(ADD_ENTRY_AND_ARTIFACT, origin, &event(&uri)?)?
                .bind(uri.name())
                .bind(new.asked_name.as_str())
                .bind(source.to_string())
                .bind(new.digest.as_str())
                .bind(content);
            if send(with_artifact, &mut connection).await? {
                return Ok(uri);
            }
            match new.place(&mut connection).await? {
                Place::After(count) => number = count.max(number) + 1,
                Place::Stored(uri) => {
                    send(addition(ADD_ENTRY, origin, &event(&uri)?)?, &mut connection).await?;
                    return Ok(uri);
                }
            }
        }
    }
}

fn addition<'q>(call: &'static str, origin: &Origin, event: &Event) -> Result<Addition<'q>> {
    let mut addition = sqlx::query_as(call).bind(schema::VERSION.to_string());
    for column in ledger::columns(origin, event)? {
        addition = addition.bind(column);
    }
    Ok(addition)
}

/// Returns `false`, and adds nothing, if the artifact's name is taken.
async fn send(addition: Addition<'_>, connection: &mut Connection) -> Result<bool> {
    let (version, is_added) =
        addition.fetch_one(connection).await.map_err(StoreError::of_commit)?;
    schema::require_own_version(&version)?;
    Ok(is_added)
}
