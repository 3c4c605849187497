#!/usr/bin/env bash
# Runs a command beside a PostgreSQL server of its own, which HQ_TEST_POSTGRES_URL names. It listens only on a socket.
set -euo pipefail

initdb=$(command -v initdb || ls -v /usr/lib/postgresql/*/bin/initdb | tail -n 1)
folder=$(mktemp -d /tmp/hq-postgres-XXXXXX)
as_owner=(env -C "$folder")
# The server refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  chown postgres "$folder"
  as_owner+=(runuser -u postgres --)
fi
control() { "${as_owner[@]}" "$(dirname "$initdb")/pg_ctl" --silent --wait -D "$folder/data" "$@"; }
trap 'control stop -m immediate || true; rm -rf "$folder"' EXIT

"${as_owner[@]}" "$initdb" -D "$folder/data" -U postgres -A trust -E UTF8 --locale=C --no-sync >/dev/null
# No test stops the server, and its data is thrown away, so nothing has to reach the disk.
control start -l "$folder/log" -o "-c listen_addresses= -k $folder -c fsync=off -c full_page_writes=off"
HQ_TEST_POSTGRES_URL="postgres://postgres@localhost/postgres?host=$folder" "$@"
