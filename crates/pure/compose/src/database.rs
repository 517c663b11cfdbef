//! Finding the database among the services of a project.

use std::path::Path;

use qarail_fault::{Code, Fault};

use crate::Model;
use crate::model::{Mount, Service};
use crate::postgres::Login;

/// The service that holds the application's data.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Database {
    /// The service's name.
    pub service: String,
    /// How to reach it, if it is PostgreSQL.
    pub postgres: Option<Login>,
    /// The host folder or external volume that holds its data, which must never be wiped.
    pub shared_storage: Option<String>,
}

const POSTGRES_IMAGES: &[&str] =
    &["postgres", "postgresql", "postgis", "pgvector", "timescaledb", "timescaledb-ha"];
const OTHER_IMAGES: &[&str] = &["mysql", "mariadb", "percona", "mongo", "mongodb", "couchdb"];
const DATA_FOLDERS: &[&str] = &[
    "/var/lib",
    "/var/opt",
    "/data",
    "/pgdata",
    "/home/postgres",
    "/bitnami",
    "/opt/couchdb/data",
];

/// How much a service looks like the database, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Unlike,
    OtherEngine,
    OnePostgresSign,
    SeveralPostgresSigns,
}

impl Model {
    /// Finds the database. `service`, `user` and `name`, where given, override what is detected.
    pub fn database(
        &self,
        service: Option<&str>,
        user: Option<&str>,
        name: Option<&str>,
    ) -> Result<Database, DatabaseError> {
        let found = match service {
            Some(service) => service,
            None => self.likely_database()?,
        };
        let service = self.services.get(found).ok_or(DatabaseError::Absent(found.to_owned()))?;
        let is_postgres = !has_image(service, OTHER_IMAGES)
            && (has_postgres_variables(service)
                || self.likeness(found, service) != Likeness::Unlike
                || user.is_some()
                || name.is_some());
        let postgres = if is_postgres { Some(login(service, user, name)) } else { None };
        Ok(Database {
            service: found.to_owned(),
            postgres,
            shared_storage: self.shared_storage(service),
        })
    }

    /// Each database, the service `named` included, whose data is not the run's own, and the host
    /// folder or external volume that holds it.
    pub fn shared_data(&self, named: Option<&str>) -> Vec<(&str, String)> {
        let mut shared = Vec::new();
        for (name, service) in &self.services {
            let name = name.as_str();
            if self.is_database(name, service, named)
                && let Some(storage) = self.shared_storage(service)
            {
                shared.push((name, storage));
            }
        }
        shared
    }

    fn is_database(&self, name: &str, service: &Service, named: Option<&str>) -> bool {
        named == Some(name) || self.likeness(name, service) != Likeness::Unlike
    }

    /// Whether `mount` is where the service `name` keeps a database.
    pub(crate) fn holds_database(&self, name: &str, mount: &Mount, named: Option<&str>) -> bool {
        self.services.get(name).is_some_and(|service| {
            self.is_database(name, service, named) && holds_data(service, mount)
        })
    }

    fn likely_database(&self) -> Result<&str, DatabaseError> {
        let mut best = Likeness::Unlike;
        let mut names = Vec::new();
        for (name, service) in &self.services {
            let likeness = self.likeness(name, service);
            if likeness > best {
                best = likeness;
                names.clear();
            }
            if likeness == best && likeness != Likeness::Unlike {
                names.push(name);
            }
        }
        match names[..] {
            [] => Err(DatabaseError::NoneFound),
            [name] => Ok(name),
            _ => Err(DatabaseError::Several(names.into_iter().cloned().collect())),
        }
    }

    /// No single sign decides: the database's clients often share its variables, and a job that
    /// runs `psql` shares its image.
    fn likeness(&self, name: &str, service: &Service) -> Likeness {
        let is_depended_on =
            self.services.values().any(|other| other.depends_on.contains_key(name));
        let holds_data =
            service.volumes.iter().any(|mount| mount.target.starts_with("/var/lib/postgresql"));
        let is_configured = has_postgres_variables(service);
        let signs = [
            has_image(service, POSTGRES_IMAGES),
            holds_data,
            service.ports.iter().any(|port| port.target == 5432),
            is_configured
                && service.depends_on.is_empty()
                && (is_depended_on || service.build.is_none()),
        ];
        match signs.into_iter().filter(|sign| *sign).count() {
            0 if has_image(service, OTHER_IMAGES) => Likeness::OtherEngine,
            0 => Likeness::Unlike,
            1 => Likeness::OnePostgresSign,
            _ => Likeness::SeveralPostgresSigns,
        }
    }

    fn shared_storage(&self, service: &Service) -> Option<String> {
        let mut mounts = service.volumes.iter().filter(|mount| holds_data(service, mount));
        mounts.find_map(|mount| self.shared_source(mount))
    }
}

fn holds_data(service: &Service, mount: &Mount) -> bool {
    let target = Path::new(&mount.target);
    // A settings file may be mounted into the data's folder.
    let is_file = target
        .extension()
        .is_some_and(|ending| ["conf", "cnf", "sql", "json"].iter().any(|known| ending == *known));
    let is_pgdata =
        service.variable("PGDATA").is_some_and(|data| Path::new(&data).starts_with(target));
    !is_file && (is_pgdata || DATA_FOLDERS.iter().any(|folder| target.starts_with(folder)))
}

/// Whether the service's image, without its registry, tag or digest, is one of `names`.
fn has_image(service: &Service, names: &[&str]) -> bool {
    let last = service.image.as_deref().and_then(|image| image.rsplit('/').next());
    last.and_then(|last| last.split([':', '@']).next()).is_some_and(|name| names.contains(&name))
}

fn has_postgres_variables(service: &Service) -> bool {
    service.environment.keys().any(|name| name.starts_with("POSTGRES_"))
}

/// The official image's rules: the database is named after its user unless it is told otherwise.
fn login(service: &Service, user: Option<&str>, name: Option<&str>) -> Login {
    let owner = service.variable("POSTGRES_USER").unwrap_or_else(|| "postgres".to_owned());
    let database = name.map(str::to_owned).or_else(|| service.variable("POSTGRES_DB"));
    Login {
        database: database.unwrap_or_else(|| owner.clone()),
        user: user.map_or(owner, str::to_owned),
        password: service.variable("POSTGRES_PASSWORD"),
        port: port(service),
    }
}

/// The port that the server's command or variables choose.
fn port(service: &Service) -> Option<u16> {
    let words: Vec<_> = service.command_words().collect();
    let apart = words.windows(2).filter(|pair| pair[0] == "-p").map(|pair| pair[1]);
    let joined = words.iter().filter_map(|word| {
        ["-p", "--port=", "port="].into_iter().find_map(|option| word.strip_prefix(option))
    });
    let in_command = apart.chain(joined).find_map(|port| port.parse().ok());
    in_command.or_else(|| service.variable("PGPORT")?.parse().ok())
}

/// Why the database service could not be identified.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
#[non_exhaustive]
pub enum DatabaseError {
    #[error("no service of the stack looks like a database")]
    NoneFound,
    #[error("several services look like the database: `{}`", .0.join("`, `"))]
    Several(Vec<String>),
    #[error("the database service `{0}` is not among the project's active services")]
    Absent(String),
}

impl Fault for DatabaseError {
    fn code(&self) -> Code {
        Code::Unavailable
    }

    fn remedy(&self) -> String {
        "call `spin_up` if it has no container, or else ask the operator to name it in \
         `target.environment.db_service`"
            .to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::tests::model;

    fn find(services: Value) -> Result<Database, DatabaseError> {
        model(json!({"services": services})).database(None, None, None)
    }

    #[test]
    fn clients_are_not_taken_for_the_database() {
        let variables = json!({"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "x"});
        let needs = json!({"store": {}});
        let database = find(json!({
            "api": {"build": {}, "environment": variables, "depends_on": needs},
            "migrate": {"image": "postgres:17", "environment": variables, "depends_on": needs},
            "rest": {"image": "postgrest/postgrest"},
            "store": {"image": "localhost:5000/postgres:17-alpine", "environment": variables},
        }))
        .unwrap();
        let login = database.postgres.unwrap();
        assert_eq!([database.service, login.user, login.database], ["store", "shop", "shop"]);
    }

    #[test]
    fn an_image_of_any_name_is_known_by_its_variables() {
        let database =
            find(json!({"db": {"image": "ours", "environment": {"POSTGRES_DB": "app"}}}));
        let login = database.unwrap().postgres.unwrap();
        assert_eq!([login.user, login.database], ["postgres", "app"]);
    }

    #[test]
    fn other_engines_are_found_but_not_called_postgres() {
        let model = model(json!({"services": {"api": {}, "db": {"image": "mysql:9"}}}));
        let database = model.database(None, Some("root"), None).unwrap();
        assert_eq!((database.service.as_str(), database.postgres.is_some()), ("db", false));
        assert!(model.database(Some("api"), None, None).unwrap().postgres.is_none());
    }

    #[test]
    fn two_databases_are_not_guessed_between() {
        let error =
            find(json!({"a": {"image": "postgres"}, "b": {"image": "postgres"}})).unwrap_err();
        assert_eq!(error.to_string(), "several services look like the database: `a`, `b`");
    }

    #[test]
    fn only_mounts_that_hold_data_count_as_shared_storage() {
        let storage = |target: &str| {
            let mount = json!({"type": "bind", "source": "/host", "target": target});
            let db = json!({"image": "postgres", "volumes": [mount], "environment": {"PGDATA": "/pg/17"}});
            find(json!({"db": db})).unwrap().shared_storage
        };
        assert_eq!(storage("/docker-entrypoint-initdb.d"), None);
        assert_eq!(storage("/var/lib/postgresql/data").as_deref(), Some("/host"));
        assert_eq!(storage("/pg").as_deref(), Some("/host"));
        assert_eq!(storage("/home/postgres/pgdata").as_deref(), Some("/host"));
    }

    #[test]
    fn a_server_is_reached_on_the_port_that_it_is_given() {
        let port = |command: &str| {
            let command = Vec::from_iter(command.split(' '));
            let db = json!({"image": "postgres", "command": command});
            find(json!({"db": db})).unwrap().postgres.unwrap().port()
        };
        assert_eq!(["-p 5433", "postgres -c port=5433", "--port=5433"].map(port), [5433; 3]);
        assert_eq!(port("postgres -c max_connections=200"), 5432);
    }
}
