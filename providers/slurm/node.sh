#!/bin/bash
# shellcheck disable=SC2154
# The life of one Ray node: a batch job, or the head on a login node, which gets its id as $1.
# node_script.cc puts the settings in front. A head is a node with no $head_id.

id=${1:-$SLURM_JOB_ID}
is_job=${1:-yes}
has_failed='' has_lost_head='' holds_scratch=''
note=$notes/$id-$note_key
# Marks every process of this node, and so tells them from the user's other processes.
export AUTOSCALER_NODE=$note
# They name the terminal multiplexer in which `up` ran, and would win over this cluster's own.
unset TMUX STY

fail() {
  echo "$1" >&2
  has_failed=yes
  exit 1
}

# Reading the folder makes NFS notice new files.
exists() { ls "$notes" >/dev/null && [[ -e $1 ]]; }

# The ids of this node's other processes.
own_processes() {
  local file
  while read -r file; do
    # A job that the user submits from this node inherits the mark, and may run on this host.
    grep -zs ^SLURM_JOB_ID= "$file" | grep -qzvxF "SLURM_JOB_ID=$id" || echo "${file//[^0-9]/}"
  done < <(env -u AUTOSCALER_NODE grep -lszxF "AUTOSCALER_NODE=$note" /proc/[0-9]*/environ)
}

# Sends the signal to them. Fails if there are none.
signal_own() {
  local pid found=1
  for pid in $(own_processes); do kill "-$1" "$pid" 2>/dev/null && found=0; done
  return "$found"
}

head_job_has_ended() {
  local state
  [[ $head_id != login-* ]] || return 1
  state=$(squeue --noheader --states=all --format=%T --jobs="$head_id" 2>&1)
  [[ $state =~ CANCELLED|COMPLET|FAIL|TIMEOUT|PREEMPTED|OUT_OF_MEMORY|"Invalid job id" ]]
}

finish() {
  trap '' TERM INT HUP
  [[ -z $has_failed ]] || : >"$note.failed"
  # shellcheck disable=SC2046
  kill $(jobs -p) 2>/dev/null
  # The daemon stops first, or it would replace the workers.
  signal_own TERM
  if [[ -z $head_id ]] || { [[ -n $has_lost_head ]] && head_job_has_ended; }; then
    scancel --user="$UID" --name="$worker_name_start${head_id:-$id}"
  fi
  # Long enough for the daemon. A raylet whose GCS has gone would take a minute.
  for _ in {1..8}; do
    signal_own 0 || break
    sleep 0.5
  done
  signal_own KILL
  # The last node on this host removes the folder. After a failure, Ray's logs stay. On NFS a lock
  # does not show other hosts' nodes, so a folder with the head's pipe stays too.
  if [[ -n $holds_scratch ]]; then
    rm -f "$scratch/$id.env"
    [[ -n $head_id ]] || rm -f "$scratch/calls"
    [[ -z $has_failed && ! -p $scratch/calls ]] && flock --nonblock --exclusive 9 && rm -rf "$scratch"
  fi
  # The record of a head that never came up stays, so that `up` can say why.
  if [[ $is_job != yes && (-z $has_failed || -e $note.ready) ]]; then
    grep -qs "$id" "$notes/login-head.json" && rm "$notes/login-head.json"
  fi
}

# Ray uses the head's path for its folder on every host, so all nodes of a host share it.
take_scratch() {
  for _ in 1 2 3; do
    (umask 077 && mkdir -p "$scratch")
    [[ -O $scratch && ! -L $scratch ]] || fail "$scratch is not a folder of yours on $HOSTNAME"
    exec 9<"$scratch" && flock --shared 9 && [[ $scratch -ef /dev/fd/9 ]] && holds_scratch=yes && return
  done
  fail "cannot lock $scratch"
}

await_head() {
  local version
  for _ in {1..600}; do
    exists "$head_note.ready" && break
    [[ ! -e $head_note.failed ]] || break
    sleep 1
  done
  { read -r version && read -r head_ip && read -r gcs_port && read -r scratch; } <"$head_note.ready"
  [[ $version == 1 ]] && head_answers && return
  has_lost_head=yes
  fail "the head $head_id does not answer at $head_ip:$gcs_port"
}

# shellcheck disable=SC2016
head_answers() { timeout 20 bash -c ': <"/dev/tcp/$0/$1"' "$head_ip" "$gcs_port" 2>/dev/null; }

own_ip() {
  { getent ahostsv4 "$(uname -n)"; hostname -I | tr ' ' '\n'; } 2>/dev/null |
    awk '$1 ~ /^[0-9.]+$/ && $1 !~ /^127\./ { print $1; exit }'
}

# A port that nothing on this host uses. It is below those that the kernel hands out.
free_port() {
  local port
  while :; do
    port=$((20000 + $(od -An -N2 -tu2 /dev/urandom) % 3000 * 4 + $1))
    grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || break
  done
  echo "$port"
}

# The exported variables that a later command must take from this node, and not from its caller.
passed_variables() { compgen -e | grep -vE '^(SLURMD?_.*|SRUN_.*|PWD|OLDPWD|SHLVL|TERM|TMUX|STY|_)$'; }

# Runs the setup commands, and writes to descriptor 5 the shell text that restores their environment.
# They run in a subshell, so nothing that they do disturbs this script.
set_up() (
  echo "unset -v TMUX STY $(passed_variables | xargs)" >&5
  if ! declare -F module >/dev/null; then
    for file in /etc/profile.d/*{modules,lmod}.sh; do
      # shellcheck disable=SC1090
      [[ ! -r $file ]] || . "$file"
    done
  fi
  for setup_index in "${!setup_commands[@]}"; do
    eval "${setup_commands[setup_index]}" && continue
    echo "status $? from setup command $((setup_index + 1))" >&2
    exit 1
  done
  # shellcheck disable=SC2046
  declare -p $(passed_variables) >&5
)

# The lesser of two numbers, either of which may be unknown.
least() { if [[ -z $1 || (-n $2 && $2 -lt $1) ]]; then echo "$2"; else echo "$1"; fi; }

# Ray would take the whole host for its own. Gives it what Slurm granted, or less if declared.
add_resource_flags() {
  local cpus=${declared_cpus:-0} gpus=${declared_gpus:-0} mib=0 memory=$declared_memory
  local store=$declared_store devices shared_kib
  if [[ $is_job == yes ]]; then
    IFS=, read -ra devices <<<"${SLURM_JOB_GPUS:-}"
    cpus=$SLURM_CPUS_ON_NODE gpus=${SLURM_GPUS_ON_NODE:-${#devices[@]}}
    mib=$((${SLURM_MEM_PER_GPU:-0} * gpus))
    ((mib > 0)) || mib=$((${SLURM_MEM_PER_NODE:-0} + ${SLURM_MEM_PER_CPU:-0} * cpus))
    # `mem: 0`, and a site without a default, grant all of the node's.
    if ((mib == 0)) &&
      [[ $(squeue --noheader --noconvert --Format=tres-alloc:500 --jobs="$id") =~ mem=([0-9]{3,})M ]]; then
      mib=${BASH_REMATCH[1]}
    fi
    cpus=$(least "$cpus" "$declared_cpus") gpus=$(least "$gpus" "$declared_gpus")
  else
    : "${store:=$((256 << 20))}" "${memory:=$((256 << 20))}"
  fi
  if ((mib > 0)); then
    if [[ -z $store ]]; then
      shared_kib=$(df -Pk /dev/shm | awk 'NR == 2 { print $4 }')
      store=$(least $(((mib << 20) * 3 / 10)) $((${shared_kib:-0} * 1024 * 9 / 10)))
      # Ray's minimum is 75 MiB.
      ((store >= 75 << 20)) || store=$((75 << 20))
    fi
    (((mib << 20) > store)) || fail "the job's $mib MiB leave nothing beside Ray's object store; raise mem"
    memory=$(least $(((mib << 20) - store)) "$memory")
  fi
  flags+=(--num-cpus="$cpus" --num-gpus="$gpus" ${memory:+--memory="$memory"})
  flags+=(${store:+--object-store-memory="$store"})
}

# Fails once the head's GCS or raylet has ended. `ray start --block` would also end the cluster for
# a crash of the dashboard or the log monitor.
watch_own_ray() {
  local pid vital=()
  for pid in $(own_processes); do
    grep -qsxE 'gcs_server|raylet' "/proc/$pid/comm" && vital+=("$pid")
  done
  while ((${#vital[@]} > 0)) && sleep 1; do
    for pid in "${vital[@]}"; do grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1; done
  done
  return 1
}

start_ray() {
  # Nodes that start at the same moment on one host would choose the same names for their sockets.
  exec 8>"$scratch/turn"
  flock --wait 300 8 &
  wait $!
  : >"$scratch/$id.out"
  (
    # shellcheck disable=SC1090
    . "$scratch/$id.env"
    ulimit -n "$(ulimit -Hn)"
    export RAY_CLOUD_INSTANCE_ID=$id RAY_NODE_TYPE_NAME=$node_type RAY_enable_autoscaler_v2=1
    export RAY_OVERRIDE_RESOURCES=$custom_resources RAY_OVERRIDE_LABELS=$labels
    # Or the processes that set their own title would overwrite this node's mark.
    export SPT_NOENV=1
    unset RAY_ADDRESS
    command -v ray >/dev/null || echo "ray is not on PATH; load it before \`up\`, or in setup_commands"
    exec ray start ${head_id:+--block} --log-color=false --disable-usage-stats --node-ip-address="$ip" "${flags[@]}"
  ) 8>&- 9<&- > >(exec tee -a "$scratch/$id.out" 8>&- 9<&-) 2>&1 &
  ray_pid=$!
  if [[ -z $head_id ]]; then
    wait "$ray_pid" || { sleep 1 && fail "ray start failed"; }
    watch_own_ray 8>&- 9<&- &
    ray_pid=$!
  fi
  until [[ -z $head_id ]] || grep -q 'block forever' "$scratch/$id.out"; do
    kill -0 "$ray_pid" 2>/dev/null || { sleep 1 && fail "ray start failed"; }
    sleep 0.2
  done
  exec 8>&-
  rm "$scratch/$id.out"
}

# Runs what must live as long as the head, such as the daemon. A job step ends with its caller.
serve_calls() {
  local call
  AUTOSCALER_HEAD_OF=$(uname -n):$notes
  export AUTOSCALER_HEAD_OF
  export AUTOSCALER_PAGE_ADDRESS=${AUTOSCALER_PAGE_ADDRESS:-$ip:0}
  export AUTOSCALER_METRICS_ADDRESS=${AUTOSCALER_METRICS_ADDRESS:-$ip:0}
  [[ ! -e $notes/head-script ]] || bash "$notes/head-script" 3<&-
  while read -r call <&3; do
    bash "$call/script" >"$call/output" 2>&1 3<&-
    echo $? 1<>"$call/status"
  done
}

# A head whose host has died cancels nobody, so each worker looks for itself.
watch_head() {
  local misses=0
  while ((misses < 6)); do
    sleep 10
    if head_answers; then misses=0; else ((++misses)); fi
  done
  echo "the head has not answered for a minute"
  kill -USR1 $$
}

watch_for_stop() {
  until exists "$note.done"; do sleep 1; done
  kill -TERM $$
}

trap finish EXIT
trap 'exit 0' TERM INT HUP
trap 'has_lost_head=yes; exit 1' USR1

if [[ $is_job != yes ]]; then
  for _ in {1..100}; do
    grep -qs "$id" "$notes/login-head.json" && break
    sleep 0.1
  done
  grep -qs "$id" "$notes/login-head.json" || exit
  watch_for_stop &
fi

# With port 0, each of Ray's processes takes any free one.
flags=(--min-worker-port=0 --max-worker-port=0)
if [[ -n $head_id ]]; then
  await_head
  flags+=(--address="$head_ip:$gcs_port" --dashboard-agent-listen-port=0)
else
  scratch=$(mktemp -d "${RAY_TMPDIR:-/tmp}/ray-XXXXXX") || fail "cannot make Ray's folder"
fi
take_scratch
export RAY_TMPDIR=$scratch
add_resource_flags

RAY_AUTH_MODE=${RAY_AUTH_MODE:-token} TMUX_TMPDIR=$scratch SCREENDIR=$scratch/screen \
  set_up 5>"$scratch/$id.env" 9<&- &
wait $! || fail "the setup commands failed"
# shellcheck disable=SC1090
ip=$(. "$scratch/$id.env" && echo "${AUTOSCALER_NODE_IP:-$(own_ip)}")
[[ -n $ip ]] || fail "$HOSTNAME has no IPv4 address; export AUTOSCALER_NODE_IP in setup_commands"

if [[ -z $head_id ]]; then
  head_ip=$ip gcs_port=$(free_port 0)
  flags+=(--head --no-monitor --port="$gcs_port" --ray-client-server-port="$(free_port 1)")
  flags+=(--dashboard-agent-listen-port="$(free_port 2)")
  if [[ -n $has_dashboard ]]; then
    flags+=(--dashboard-host="$ip" --dashboard-port="$(free_port 3)")
  else
    flags+=(--include-dashboard=false)
  fi
  mkfifo "$scratch/calls" && exec 3<>"$scratch/calls"
fi
echo "export RAY_ADDRESS=$(printf %q "$head_ip:$gcs_port")" >>"$scratch/$id.env"
start_ray

printf '%s\n' 1 "$ip" "$gcs_port" "$scratch" >"$note.draft" || fail "cannot write $note.draft"
mv "$note.draft" "$note.ready" || fail "cannot write $note.ready"
if [[ -n $head_id ]]; then watch_head 9<&- & else serve_calls 9<&- & fi
wait "$ray_pid" && exit
# Ray ends by itself when it has lost its GCS.
[[ -z $head_id ]] || head_answers || has_lost_head=yes
[[ -n $has_lost_head ]] || fail "Ray has ended; its logs are in $scratch on $HOSTNAME"
