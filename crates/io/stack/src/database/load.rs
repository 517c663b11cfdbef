//! Loading a fixture.

use qarail_compose::postgres::{SqlFixture, Template};

use super::postgres::Server;
use super::{Rows, template};
use crate::fixture::Loader;
use crate::{Fixture, Result, RunningStack, compose};

/// Applies `fixture` to the database as it is.
pub(crate) async fn load(running: &RunningStack<'_>, fixture: &Fixture) -> Result<Rows> {
    let name = fixture.name();
    running.locked.report(format!("loading `{name}`"));
    match fixture.loader() {
        Loader::Sql { sql, .. } => Server::find(running)?.load(name, sql).await,
        Loader::Command(command) => {
            compose::execute(running.locked, &format!("fixture `{name}`"), command).await?;
            Ok(Rows::new())
        }
    }
}

/// Loads `fixture` into a database that equals `base`, and keeps the result as a template.
pub(super) async fn load_and_keep(
    running: &mut RunningStack<'_>,
    base: &Template,
    fixture: &Fixture,
) -> Result<Rows> {
    let rows = if fixture.sql().is_some_and(SqlFixture::is_whole_dump) {
        load_dump(running, base, fixture).await?
    } else {
        load(running, fixture).await?
    };
    let template = template::with_fixture(running, base, fixture).await?;
    Server::find(running)?.keep(&template, &rows, &mut running.side_effects).await?;
    Ok(rows)
}

/// A dump brings its own tables, which may be older than the code. So it goes into an empty
/// database, which is migrated afterwards. If it fails, the database goes back to `base`.
async fn load_dump(
    running: &mut RunningStack<'_>,
    base: &Template,
    dump: &Fixture,
) -> Result<Rows> {
    let server = Server::find(running)?;
    server.restore(&Template::empty(), &mut running.side_effects).await?;
    match load(running, dump).await {
        Ok(rows) => {
            compose::migrate(running.locked).await?;
            Ok(rows)
        }
        Err(error) => {
            server.restore(base, &mut running.side_effects).await?;
            Err(error)
        }
    }
}
