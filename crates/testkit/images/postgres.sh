# shellcheck shell=sh
# Starts PostgreSQL from the settings that the public image documents.
set -eu

if [ "$(id -u)" = 0 ]; then
    mkdir -p /run/postgresql
    chown postgres "$PGDATA" /run/postgresql
    chmod 700 "$PGDATA"
    exec gosu postgres sh "$0" "$@"
fi

if [ ! -s "$PGDATA/PG_VERSION" ]; then
    user=${POSTGRES_USER:-postgres}
    name=${POSTGRES_DB:-$user}
    printf '%s\n' "$POSTGRES_PASSWORD" >/tmp/password
    # shellcheck disable=SC2086 # The variable holds several arguments.
    initdb --username="$user" --pwfile=/tmp/password --auth=trust --encoding=UTF8 ${POSTGRES_INITDB_ARGS:-}
    echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"

    pg_ctl --wait --options="-c listen_addresses=''" start
    [ "$name" = postgres ] || createdb --username="$user" "$name"
    for script in /docker-entrypoint-initdb.d/*.sql; do
        [ ! -f "$script" ] || psql --username="$user" --dbname="$name" -v ON_ERROR_STOP=1 -f "$script"
    done
    pg_ctl --wait stop
fi

exec "$@" -c listen_addresses='*'
