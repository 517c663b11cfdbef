//! Finding the addresses of databases, caches and brokers in a service's settings.

use crate::model::has_word;
use crate::secrets::last_word;

/// The schemes of their URLs, which are also words in the names of their variables.
const KINDS: &[&str] = &[
    "postgres",
    "postgresql",
    "postgis",
    "cockroachdb",
    "mysql",
    "mysqlx",
    "mariadb",
    "mssql",
    "sqlserver",
    "oracle",
    "mongo",
    "mongodb",
    "couchdb",
    "cassandra",
    "clickhouse",
    "neo4j",
    "bolt",
    "redis",
    "rediss",
    "valkey",
    "memcached",
    "amqp",
    "amqps",
    "rabbitmq",
    "kafka",
    "nats",
    "elasticsearch",
    "opensearch",
    "influxdb",
    "libsql",
    "ecto",
];
/// More words in the names of their variables.
const WORDS: &[&str] =
    &["db", "database", "datasource", "pg", "sql", "broker", "elastic", "minio", "supabase"];
/// The last word of a variable that holds a host with no scheme.
const HOST_WORDS: &[&str] = &[
    "host", "hosts", "hostname", "server", "servers", "addr", "address", "brokers", "nodes",
    "endpoint",
];

/// The hosts of data stores that the setting `name` leads to.
pub(crate) fn hosts<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let is_about_store = has_word(name, KINDS) || has_word(name, WORDS);
    let mut addresses = Vec::new();
    for (at, _) in value.match_indices("://") {
        let before = value[..at].rsplit([' ', '=', ',', '"', '\'']).next().unwrap_or_default();
        // A driver may be part of the scheme, as in `jdbc:mysql` and `postgresql+psycopg`.
        let is_store = has_word(before, KINDS) || before.starts_with("jdbc:");
        if is_store || (is_about_store && before.starts_with("http")) {
            let rest = value[at + 3..].split([' ', '"', '\'']).next().unwrap_or_default();
            let without_query = rest.split('?').next().unwrap_or(rest);
            let after_login = without_query.rsplit('@').next().unwrap_or(rest);
            addresses.extend(after_login.split(['/', ';']).next());
        }
    }
    // Go's MySQL driver writes `user@tcp(host)/name`.
    if let Some((_, rest)) = value.split_once("@tcp(") {
        addresses.extend(rest.split(')').next());
    }
    if !value.contains("://") && names_host(name, value, is_about_store) {
        addresses.extend(value.rsplit('@').next().and_then(|address| address.split('/').next()));
    }
    addresses.extend(in_client_command(value));
    addresses.extend(in_connection_string(value));
    addresses.into_iter().flat_map(|list| list.split(',')).filter_map(host_of).collect()
}

/// Whether the setting `name` holds a host with no scheme in front.
fn names_host(name: &str, value: &str, is_about_store: bool) -> bool {
    let has_port =
        value.split(':').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_address = has_word(name, &["host", "hosts", "hostname"])
        && !has_word(name, &["port", "auth", "allowed", "root", "path", "dir"])
        || HOST_WORDS.contains(&last_word(name).as_str())
        || (has_port && has_word(name, &["url", "uri", "dsn"]));
    (is_about_store && is_address && !has_word(name, &["root"]))
        || matches!(name, "PGHOST" | "PGHOSTADDR" | "DBHOST")
}

/// The host in a command such as `psql -h db`.
fn in_client_command(value: &str) -> Option<&str> {
    const CLIENTS: [&str; 6] = ["psql", "pg_restore", "mysql", "mariadb", "mongosh", "redis-cli"];
    let mut words = value.split([' ', '=']).skip_while(|word| !CLIENTS.contains(word));
    words.find(|word| matches!(*word, "-h" | "--host"))?;
    words.next()
}

/// The host in text such as `host=db dbname=shop`, `Server=db;Database=shop` or `postgres:///shop?host=db`.
fn in_connection_string(value: &str) -> Option<&str> {
    let mut host = None;
    let mut is_for_database = value.starts_with("postgres");
    for (key, text) in value.split([';', ' ', '?', '&']).filter_map(|pair| pair.split_once('=')) {
        match key.to_lowercase().as_str() {
            "host" | "hostaddr" | "server" => host = Some(text.trim_start_matches("tcp:")),
            "source" if !text.contains(".db") && !text.contains(".sqlite") => host = Some(text),
            "dbname" | "database" | "catalog" => is_for_database = true,
            _ => {}
        }
    }
    host.filter(|_| is_for_database)
}

/// `address` without its port, unless it is a socket or no host at all.
fn host_of(address: &str) -> Option<&str> {
    let address = address.trim();
    let host = match address.strip_prefix('[') {
        Some(rest) => rest.split(']').next()?,
        None => address.split([':', '\\']).next()?,
    };
    let is_host = host.starts_with(|c: char| c.is_ascii_alphanumeric())
        && host.contains(|c: char| !c.is_ascii_digit())
        && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c));
    if is_host { Some(host) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_found_however_its_address_is_written() {
        for (name, value) in [
            ("URL", "postgresql+psycopg://shop:p/ss@prod.test:5432/shop?sslmode=require"),
            ("SPRING_DATASOURCE_URL", "jdbc:sqlserver://prod.test;database=shop"),
            ("POSTGRES_SERVER", "prod.test"),
            ("PGHOST", "prod.test"),
            ("DB_HOST_PRIMARY", "prod.test"),
            ("DB_URL", "prod.test:5432/shop"),
            ("api.command", "sh -c psql -h prod.test -f init.sql"),
            ("KAFKA_BOOTSTRAP_SERVERS", "prod.test:9092"),
            ("ELASTICSEARCH_URL", "https://prod.test"),
            ("ConnectionStrings__Main", "Server=tcp:prod.test,1433;Database=shop"),
            ("DSN", "host=prod.test dbname=shop"),
            ("DSN", "shop:pw@tcp(prod.test:3306)/shop"),
            ("URL", "postgres:///shop?host=prod.test"),
        ] {
            assert_eq!(hosts(name, value), ["prod.test"], "{name}={value}");
        }
    }

    #[test]
    fn other_addresses_are_no_stores() {
        for (name, value) in [
            ("SENTRY_DSN", "https://key@sentry.test/1"),
            ("SMTP_HOST", "mail.test"),
            ("POSTGRES_HOST_AUTH_METHOD", "trust"),
            ("DATABASE_URL", "sqlite:///app.db"),
            ("PGHOST", "/var/run/postgresql"),
            ("Main", "Data Source=app.db"),
        ] {
            assert_eq!(hosts(name, value), [""; 0], "{name}={value}");
        }
    }
}
