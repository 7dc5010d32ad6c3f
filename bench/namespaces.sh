#!/bin/sh
# Runs a command as N ranks that talk over TCP, each in a network namespace of its own, as if on N machines:
#
#     bench/namespaces.sh 4 build/hiergraph train nodes example:company --threads 1
#
# It needs root, Open MPI and iproute2. The ranks share this machine's cores and memory without knowing it, so
# give --threads and --memory. RATE=1gbit limits what each rank may send.
set -eu

# mpirun calls this in place of ssh. Open MPI tells machines apart by their names.
if [ "${1:-}" = --enter ]; then
  host=$2
  shift 2
  exec ip netns exec "$host" unshare --uts sh -c "hostname $host && $*"
fi

case ${1:-} in
  '' | *[!0-9]*) count=0 ;;
  *) count=$1 ;;
esac
if [ $# -lt 2 ] || [ "$count" -lt 1 ] || [ "$count" -gt 250 ]; then
  echo "usage: $0 RANKS COMMAND..., with 1 to 250 ranks" >&2
  exit 2
fi
shift

# The bridge and mpirun have a namespace too, so this machine's own network is never touched.
hub=hiergraph-$$
made=""
clean_up() {
  for space in $made; do
    ip netns pids "$space" | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$space"
  done
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM

add_namespace() {
  ip netns add "$1"
  made="$made $1"
  ip -n "$1" link set lo up
}

add_namespace $hub
ip -n $hub link add bridge0 type bridge
ip -n $hub address add 10.0.0.254/24 dev bridge0
ip -n $hub link set bridge0 up
hosts=""
for i in $(seq "$count"); do
  host=$hub-$i
  add_namespace "$host"
  ip -n $hub link add "port$i" type veth peer name eth0 netns "$host"
  ip -n $hub link set "port$i" master bridge0 up
  ip -n "$host" address add "10.0.0.$i/24" dev eth0
  ip -n "$host" link set eth0 up
  [ -z "${RATE:-}" ] || tc -n "$host" qdisc add dev eth0 root tbf rate "$RATE" burst 256k latency 50ms
  hosts="$hosts${hosts:+,}$host"
done

# In the background, so that a signal is handled at once.
ip netns exec $hub mpirun --allow-run-as-root -n "$count" --host "$hosts" --bind-to none \
  --mca plm_rsh_agent "$(realpath "$0") --enter" --mca plm_rsh_no_tree_spawn 1 --mca if_base_do_not_resolve 1 \
  --mca pml ob1 --mca btl tcp,self --mca mpi_yield_when_idle 1 "$@" &
wait $!

for i in $(seq "$count"); do
  echo "rank $((i - 1)) sent $(ip netns exec "$hub-$i" cat /sys/class/net/eth0/statistics/tx_bytes) bytes" >&2
done
