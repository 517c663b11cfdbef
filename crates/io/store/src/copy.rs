//! Copying a whole store, between databases of either kind.

use std::path::PathBuf;

use futures_util::TryStreamExt;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Column, Row, ValueRef};

use crate::connection::Connection;
use crate::error::{Result, StoreError};
use crate::runs::CURRENT;
use crate::schema::{meta, set_meta, tables};
use crate::{Location, Reader, Store};

/// Copies everything, as it is at one moment, into the empty store `to`. `from` may be in
/// use meanwhile, and `to` gets all or nothing. Returns the number of rows.
pub async fn copy(from: Location, to: Location) -> Result<u64> {
    let needs_folder = matches!(to, Location::Folder(_));
    let from = Store::new(from, PathBuf::new());
    let to = Store::new(to, PathBuf::new());
    let mut source = from.snapshot().await?;
    if is_empty(&mut source).await? {
        return Err(StoreError::NothingToCopy);
    }
    let mut transaction = if needs_folder { to.write().await? } else { to.begin().await? };
    if !is_empty(&mut transaction).await? {
        return Err(StoreError::NotEmpty);
    }
    let source = source.connection();
    let target = transaction.connection();
    if let Some(run) = meta(source, CURRENT).await? {
        set_meta(target, CURRENT, &run).await?;
    }
    let mut copied = 0;
    for table in tables() {
        let select = format!("SELECT * FROM {table} ORDER BY 1");
        let mut rows = sqlx::query(AssertSqlSafe(select)).fetch(&mut *source);
        while let Some(row) = rows.try_next().await? {
            insert(target, table, &row).await?;
            copied += 1;
        }
        target.dialect().skip_used_ids(target, table).await?;
    }
    transaction.commit().await?;
    Ok(copied)
}

async fn is_empty(reader: &mut Reader) -> Result<bool> {
    for table in tables() {
        let any_row = sqlx::query(AssertSqlSafe(format!("SELECT 1 FROM {table} LIMIT 1")));
        if any_row.fetch_optional(reader.connection()).await?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn insert(connection: &mut Connection, table: &str, row: &AnyRow) -> Result<()> {
    // Nulls are left out, since PostgreSQL would want to be told their type.
    let is_set = |name: &&str| row.try_get_raw(*name).is_ok_and(|value| !value.is_null());
    let names: Vec<_> = row.columns().iter().map(Column::name).filter(is_set).collect();
    let places: Vec<_> = (1..=names.len()).map(|place| format!("${place}")).collect();
    let sql = format!("INSERT INTO {table} ({}) VALUES ({})", names.join(", "), places.join(", "));

    let mut query = sqlx::query(AssertSqlSafe(sql));
    for name in names {
        query = if let Ok(number) = row.try_get::<i64, _>(name) {
            query.bind(number)
        } else if let Ok(text) = row.try_get::<String, _>(name) {
            query.bind(text)
        } else {
            query.bind(row.try_get::<Vec<u8>, _>(name)?)
        };
    }
    query.execute(connection).await?;
    Ok(())
}
