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
# Our helpers have the higher mark, so no job can pass for one, whatever it calls itself.
hg_mark() { ulimit -x 1000000; }
hg_mark_as_job() { ulimit -x 999999; }

# Bash can take one byte at a time without waiting for more. Only dd can take all that is there, and it costs a process.
hg_pump() {
  local byte next text turn count is_flood=0 rounds=0 blocks=(count=1)
  while IFS= read -r -d '' -n 1 byte; do
    text=
    for ((count = is_flood ? 0 : 48; count; count--)); do
      [[ $byte ]] && read -t 0 && IFS= read -r -d '' -n 1 next || break
      text+=$byte byte=$next
    done
    read -r -n 1 -u "$hg_lock" turn
    printf '%s%08d%s' "$hg_switch" "$1" "$text$byte"
    [[ $byte ]] || printf '\0'
    is_flood=0
    if ((!count)) || [[ ! $byte ]] && read -t 0; then
      # In a flood, GNU's can go on until the pipe is empty.
      ((++rounds == 16)) && [[ $(dd --version) == "dd (coreutils)"* && -r /proc/self/fd/0 ]] &&
        blocks=(if=/proc/self/fd/0 iflag=nonblock count=64)
      dd bs=65536 "${blocks[@]}"
      read -t 0 && is_flood=1
    fi
    printf '%s%08d' "$hg_switch" 0
    printf . >&"$hg_lock"
  done
} 2>/dev/null

# hg_job ID SCRIPT [service|relay]: runs the script in a process group of its own. Replies to ID with that group, and again
# when the status is on its way.
hg_job() {
  local fd output
  [[ $3 == service ]] || hg_mark
  for fd in "${hg_inputs[@]}"; do exec {fd}>&-; done
  exec {output}> >(hg_mark; hg_pump "$1")
  # A service outlives its pump, and must not then die of a broken pipe.
  if [[ $3 == service ]]; then
    fd=$output
    exec {output}> >(trap '' PIPE; exec >&"$fd" 2>/dev/null; cat || exec cat >/dev/null) {fd}>&-
  fi
  set -m
  (
    exec >&"$output" 2>&1 {output}>&- {hg_lock}>&-
    # When memory runs out, the kernel should take these before the supervisor, or the runner.
    printf 1000 2>/dev/null >/proc/self/oom_score_adj
    [[ $3 ]] || hg_mark_as_job
    eval "$2"
  ) <&0 &
  set +m
  exec </dev/null
  hg_reply "$1" $!
  wait $! 2>/dev/null
  # The status follows the output down the same pipe, which background processes may keep open for ever.
  printf '%s%03d' "$hg_exit" $? >&"$output" && hg_reply "$1" 0
}

# The answer gains the process that will report the job's exit.
hg_spawn() {
  local input
  exec {input}> >(hg_job "$@") || return
  hg_inputs[$1]=$input
  hg_more=" $!"
}

# A page always fits in an empty pipe. Holding its other end lets us see that it is empty, and keeps it from breaking.
hg_write_at_once() {
  ((${#hg_data} <= 4096)) && { ! read -t 0 && printf %b "$hg_data" >&"$1"; } <"/proc/self/fd/$1"
} 2>/dev/null

# hg_write JOB ID: otherwise in the background, since a job that does not read must not stall the channel.
hg_write() {
  local input=${hg_inputs[$1]}
  hg_write_at_once "$input" && { hg_reply "$2" 0; return; }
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

# Whether anything that a job started runs. One that ends before it is read may have left a child, so we look again.
hg_has_leftovers() {
  local round process limits is_settled
  for ((round = 0; round < 20; round++)); do
    is_settled=1
    for process in /proc/[1-9]*; do
      limits=
      read -r -d '' limits <"$process/limits"
      [[ $limits ]] || is_settled=
      [[ $limits =~ "Max file locks"\ +([0-9]+) ]] && ((BASH_REMATCH[1] < 1000000)) && return
    done
    [[ $is_settled ]] && return 1
  done
  return 0
} 2>/dev/null

# Lets the usual case, with nothing to remove or to fetch, start no process.
hg_is_empty_folder() {
  [[ -d $1 && ! -L $1 ]] && ! compgen -G "$1/*" && ! compgen -G "$1/.[!.]*" && ! compgen -G "$1/..?*"
} >/dev/null

# Starts no process if they are all there.
hg_make_folders() {
  local folder missing=()
  for folder; do [[ -d $folder ]] || missing+=("$folder"); done
  ((!${#missing[@]})) || mkdir -p -- "${missing[@]}"
}

hg_new_lock
hg_reply 0 0
while read -r hg_id hg_script_bytes hg_data_bytes; do
  [[ "$hg_id $hg_script_bytes $hg_data_bytes" =~ ^[0-9]+\ [0-9]+\ [0-9]+$ ]] || { echo "the channel lost step" >&2; exit 70; }
  hg_data= hg_more=
  IFS= read -r -N "$hg_script_bytes" hg_script
  ((hg_data_bytes)) && IFS= read -r -N "$hg_data_bytes" hg_data
  eval "$hg_script" </dev/null
  hg_reply "$hg_id" "$?$hg_more"
done
# Any other status says that something inside ended it.
exit 0
