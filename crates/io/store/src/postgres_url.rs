//! A PostgreSQL store's URL: what it may say, and whether there is a store at it.

use std::io::ErrorKind;
use std::net::IpAddr;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{AnyConnection, Connection};

use crate::dialect::{CONNECT_TIMEOUT, Dialect};
use crate::error::{Result, StoreError};

/// sqlx ignores unknown parameters, so a misspelt `sslrootcert` would silently do nothing.
const PARAMETERS: &str = "application_name dbname host hostaddr options password port \
                          sslcert sslkey sslmode sslrootcert user";

/// `url`, with verified TLS required unless the server is on this machine or a mode was chosen. The
/// default mode falls back to plain text for whoever sits in between.
pub(crate) fn secured(url: &str) -> Result<String> {
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(StoreError::Url);
    }
    let url = url.split_once('#').map_or(url, |(url, _fragment)| url);
    let query = url.split_once('?').map(|(_, query)| query);
    for parameter in query.unwrap_or_default().split('&') {
        if let Some((name, _)) = parameter.split_once('=')
            && !PARAMETERS.split(' ').any(|known| known == name)
        {
            return Err(StoreError::Parameter { name: name.to_owned(), known: PARAMETERS });
        }
    }

    let options: PgConnectOptions = url.parse().map_err(|_| StoreError::Url)?;
    let host = options.get_host().trim_matches(['[', ']']);
    let is_local = options.get_socket().is_some()
        || host.starts_with('/')
        || host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if is_local || !matches!(options.get_ssl_mode(), PgSslMode::Prefer | PgSslMode::Allow) {
        return Ok(url.to_owned());
    }
    let separator = if query.is_some() { '&' } else { '?' };
    Ok(format!("{url}{separator}sslmode=verify-full"))
}

/// Whether the database at `url` holds a store. Nothing is made there.
pub(crate) async fn probe(url: &str) -> Result<bool> {
    let url = secured(url)?;
    sqlx::any::install_default_drivers();
    let has_store = async {
        let mut connection = AnyConnection::connect(&url).await?;
        let meta =
            sqlx::query(Dialect::Postgres.find_meta()).fetch_optional(&mut connection).await?;
        connection.close().await.map(|()| meta.is_some())
    };
    match tokio::time::timeout(CONNECT_TIMEOUT, has_store).await {
        Ok(Err(sqlx::Error::Configuration(_))) => Err(StoreError::Url),
        Ok(Err(sqlx::Error::Tls(cause))) => Err(StoreError::Tls(cause.to_string())),
        // This is how a refused certificate arrives.
        Ok(Err(sqlx::Error::Io(cause))) if cause.kind() == ErrorKind::InvalidData => {
            Err(StoreError::Tls(cause.to_string()))
        }
        Ok(found) => Ok(found?),
        Err(_) => Err(StoreError::no_connection()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_verified(url: &str) -> bool {
        let options: PgConnectOptions = secured(url).unwrap().parse().unwrap();
        matches!(options.get_ssl_mode(), PgSslMode::VerifyFull)
    }

    #[test]
    fn a_server_elsewhere_is_verified_unless_the_url_chooses_otherwise() {
        for elsewhere in ["db.test/qa", "10.0.0.5/qa?sslmode=prefer", "localhost/qa?host=db.test"] {
            assert!(is_verified(&format!("postgres://pat@{elsewhere}")), "{elsewhere}");
        }
        for other in ["localhost/qa", "[::1]/qa", "db/qa?host=/run/pg", "db/qa?sslmode=disable"] {
            assert!(!is_verified(&format!("postgres://pat@{other}")), "{other}");
        }
    }
}
