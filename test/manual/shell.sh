# What each block of a page starts with. A page's blocks share their variables, functions and folder through $SESSION.
set -ae -o pipefail
exec 2>&1
trap '{ export -p; declare -f; } > "$SESSION/state"; pwd > "$SESSION/folder"' EXIT

# The address in the pages stands for the page's own server, which has whatever port was free.
SHOWN_ADDRESS=127.0.0.1:4700
own_address() { grep -Eom1 '127\.0\.0\.1:[0-9]+' "$SESSION/serve.out"; }

squall() {
  local word words=()
  for word; do
    case $word in
      prod | --env=prod) echo "The samples' prod is on real BigQuery. Say: # Needs Google Cloud."; return 1 ;;
      ID | RUN_ID) word=$(squall runs ls --limit 1 | awk 'NR == 2 { print $1 }') ;;
      *$SHOWN_ADDRESS*) word=${word/$SHOWN_ADDRESS/$(own_address)} ;;
    esac
    words+=("$word")
  done
  if [[ $1 == serve ]]; then serve "${words[@]}"; else "$NODE" "$PROGRAM" "${words[@]}"; fi
}

typhoon() { squall "$@"; }

# As if in a terminal of its own. Its address is the only line that it prints on standard output.
serve() {
  : > "$SESSION/serve.out"
  "$NODE" "$PROGRAM" "$@" --port 0 > "$SESSION/serve.out" 2> "$SESSION/serve.log" < /dev/null &
  echo $! >> "$SESSION/servers"
  until [[ -s $SESSION/serve.out ]]; do
    kill -0 $! || { cat "$SESSION/serve.log"; return 1; }
    sleep 0.05
  done
  cat "$SESSION/serve.log"
  sed "s/$(own_address)/$SHOWN_ADDRESS/" "$SESSION/serve.out"
}

curl() {
  [[ $* == *"http://$SHOWN_ADDRESS/"* ]] || { echo "A page may call only its own server."; return 1; }
  local address
  address=$(own_address)
  command curl --silent --show-error --fail-with-body --noproxy '*' "${@/$SHOWN_ADDRESS/$address}"
}

# These install, build and test the very checkout that is running them.
npm() { :; }
npx() { :; }

source "$SESSION/state"
