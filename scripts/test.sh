#!/usr/bin/env bash
# What `npm test` does. Arguments go to Vitest.
set -euo pipefail
cd "$(dirname "$0")/.."

# Types and the build need nothing from Debian, so they go alongside.
npm run -s typecheck && npm run -s build &
building=$!
trap wait EXIT
bash scripts/install-test-tools.sh
npm run -s lint
wait $building

npx vitest run "$@"
