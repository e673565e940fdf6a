# Process 1 of every sandbox, and the far end of its channel. As process 1 it cannot be killed from inside.
#
# stdin:  requests, each "ID SCRIPT_BYTES DATA_BYTES\n", a script to run here, and data for `printf %b`.
# stderr: replies, each "@ID VALUE\n". Any other line is a diagnostic.
# stdout: the jobs' raw output. $hg_switch and a job's id say whose bytes follow.
#
# The host defines $hg_switch and $hg_exit, which are random, before this text.

# `kill -1` below must never reach beyond the sandbox.
[[ $$ == 1 ]] || { echo "the sandbox has no process namespace of its own" >&2; exit 70; }
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 402)) || { echo "bash 4.2 or later is needed" >&2; exit 70; }

# Lengths count bytes.
unset LC_ALL
LC_ALL=C
# Out of the way of an agent's `pkill bash`.
printf harnessgrid 2>/dev/null >/proc/self/comm
hg_inputs=()

hg_reply() { printf '@%s %s\n' "$1" "$2" >&2; }

# Jobs take turns on stdout by taking the one byte in this pipe.
hg_new_lock() {
  [[ $hg_lock ]] && exec {hg_lock}>&-
  exec {hg_lock}<> <(:)
  printf . >&"$hg_lock"
}

# Marks the calling process and all that it starts. Linux ignores this limit, and nothing inside can raise it again.
hg_mark() { ulimit -x 1000000; }

hg_pump() {
  local first turn
  while IFS= read -r -d '' -n 1 first; do
    read -r -n 1 -u "$hg_lock" turn
    printf '%s%08d' "$hg_switch" "$1"
    if [[ $first ]]; then printf %s "$first"; else printf '\0'; fi
    # Bash can wait for one byte, but only dd can take whatever else is there without waiting for more.
    read -t 0 && dd bs=65536 count=1 2>/dev/null
    printf '%s%08d' "$hg_switch" 0
    printf . >&"$hg_lock"
  done
}

# hg_job ID SCRIPT [service]: runs the script in a process group of its own, and replies to ID with that group.
hg_job() {
  local fd output
  [[ $3 ]] || hg_mark
  for fd in "${hg_inputs[@]}"; do exec {fd}>&-; done
  exec {output}> >(hg_mark; hg_pump "$1")
  # A service outlives its pump, and must not then die of a broken pipe.
  if [[ $3 ]]; then
    fd=$output
    exec {output}> >(trap '' PIPE; exec >&"$fd" 2>/dev/null; cat || exec cat >/dev/null) {fd}>&-
  fi
  set -m
  (
    exec >&"$output" 2>&1 {output}>&- {hg_lock}>&-
    eval "$2"
  ) <&0 &
  set +m
  exec </dev/null
  hg_reply "$1" "$! $BASHPID"
  wait $! 2>/dev/null
  # The status follows the output down the same pipe, which background processes may keep open for ever.
  printf '%s%03d' "$hg_exit" $? >&"$output"
}

hg_spawn() {
  local input
  exec {input}> >(hg_job "$@")
  hg_inputs[$1]=$input
}

# hg_write JOB ID: in the background, since a job that does not read must not stall the channel.
hg_write() {
  local input=${hg_inputs[$1]}
  {
    hg_mark
    trap '' PIPE
    printf %b "$hg_data" 2>/dev/null >&"$input"
    hg_reply "$2" 0
  } &
  disown
}

hg_close_input() {
  local input=${hg_inputs[$1]}
  unset "hg_inputs[$1]"
  exec {input}>&-
}

# Files are read to their end. Bash has one buffer for all reads, and cannot seek back in the file of a process that
# has ended, so what it left there would be taken for the next request.
hg_is_marked() {
  local limits
  read -r -d '' limits <"$1/limits"
  [[ $limits =~ "Max file locks"\ +[0-9] ]]
} 2>/dev/null

hg_is_running() {
  local stat
  read -r -d '' stat <"/proc/$1/stat"
  [[ $stat && $stat != *") "[Tt]" "* ]]
} 2>/dev/null

# Stopping everything first leaves no process able to fork out of reach.
hg_kill_marked() {
  local process
  kill -STOP -1
  for process in /proc/[1-9]*; do hg_is_marked "$process" && kill -KILL "${process#/proc/}"; done
  kill -CONT -1
  hg_new_lock
} 2>/dev/null

# Whether a marked process other than our own helpers runs.
hg_has_leftovers() {
  local process name
  for process in /proc/[1-9]*; do
    name=
    read -r -d '' name <"$process/comm"
    [[ $name != harnessgrid ]] && hg_is_marked "$process" && return
  done
  return 1
} 2>/dev/null

# Lets the usual case, with nothing to remove or to fetch, start no process.
hg_is_empty_folder() {
  [[ -d $1 && ! -L $1 ]] && ! compgen -G "$1/*" && ! compgen -G "$1/.[!.]*" && ! compgen -G "$1/..?*"
} >/dev/null

hg_new_lock
hg_reply 0 0
while read -r hg_id hg_script_bytes hg_data_bytes; do
  [[ "$hg_id $hg_script_bytes $hg_data_bytes" =~ ^[0-9]+\ [0-9]+\ [0-9]+$ ]] || { echo "the channel lost step" >&2; exit 70; }
  hg_data=
  IFS= read -r -N "$hg_script_bytes" hg_script
  ((hg_data_bytes)) && IFS= read -r -N "$hg_data_bytes" hg_data
  eval "$hg_script" </dev/null
  hg_reply "$hg_id" $?
done
