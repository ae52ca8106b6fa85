#!/bin/sh
# Runs `premise` with the keys in the folder $KEYS_DIR. With no arguments, it makes those that are missing.
set -eu

if [ $# -eq 0 ]; then
  for name in master admin; do
    if [ -s "$KEYS_DIR/$name" ]; then continue; fi
    (umask 077 && head -c 32 /dev/urandom | base64 >"$KEYS_DIR/$name.new")
    sync "$KEYS_DIR/$name.new"
    mv "$KEYS_DIR/$name.new" "$KEYS_DIR/$name"
  done
  exit 0
fi

case "$*" in
  'serve gateway') PREMISE_ADMIN_KEY=$(cat "$KEYS_DIR/admin") ;;
  *) PREMISE_MASTER_KEY=$(cat "$KEYS_DIR/master") ;;
esac
export PREMISE_ADMIN_KEY PREMISE_MASTER_KEY
exec premise "$@"
