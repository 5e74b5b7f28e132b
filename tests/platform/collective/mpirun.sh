#!/usr/bin/env bash
# Usage: mpirun.sh RANKS PROGRAM [ARGUMENT...]
#
# Runs a job on this machine alone, over shared memory and loopback. Exits with 77, which CTest
# reports as skipped, if there is no mpirun.
command -v mpirun >/dev/null || exit 77
# Open MPI does not free all that it allocates.
export LSAN_OPTIONS=detect_leaks=0
exec mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated \
  --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1 \
  --mca odls_base_sigkill_timeout 0 -np "$@"
