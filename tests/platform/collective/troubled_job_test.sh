#!/usr/bin/env bash
# Usage: troubled_job_test.sh TROUBLED_JOB OTHER_MPI [stand-in]
#
# Each job must end by itself, with the right status and words. One that hangs meets CTest's limit.
set -euo pipefail
readonly job=$1 other_mpi=$2
mpirun=$(dirname "${BASH_SOURCE[0]}")/mpirun.sh
command -v mpirun >/dev/null || exit 77

# expect STATUS WORDS COMMAND...
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    echo "'${*:3}' should end with $1 and '$2', but ended with $status and:"$'\n'"$output"
    exit 1
  fi
}

expect 0 "1 ranks" env SCULL_PLUGIN_PATH=/nonexistent "$job"
expect 0 "1 ranks" env SCULL_PLUGIN_PATH=/nonexistent SLURM_NTASKS=4 SLURM_PROCID=0 "$job"
for variable in OMPI_COMM_WORLD_SIZE PMI_SIZE SLURM_STEP_NUM_TASKS PMIX_RANK; do
  expect 1 "$variable is set" env SCULL_PLUGIN_PATH=/nonexistent $variable=2 "$job"
done
expect 1 "install Open MPI" env SCULL_MPI_LIBRARY=/nonexistent/libmpi.so "$mpirun" 2 "$job"
expect 1 "MPICH" env SCULL_MPI_LIBRARY="$other_mpi" PMI_SIZE=2 "$job"
expect 1 "is 3, but MPI says" "$mpirun" 2 env OMPI_COMM_WORLD_SIZE=3 "$job"
expect 0 "2 ranks" "$mpirun" 2 env -u OMPI_COMM_WORLD_SIZE "$job" # PMIx names only the rank
expect 1 "must be a positive number" env SCULL_COLLECTIVE_TIMEOUT=soon PMI_SIZE=2 "$job"

for trouble in forks finishes_late hosted hosted_serialized_thread; do
  expect 0 "3 ranks" "$mpirun" 3 "$job" $trouble
done
for trouble in leaves sender_leaves hosted_leaves; do
  expect 1 "rank 1 has left" "$mpirun" 3 "$job" $trouble
done
for trouble in hosted_thread hosted_joins_before_thread; do
  expect 1 "MPI_THREAD_SERIALIZED" "$mpirun" 2 "$job" $trouble
done
expect 137 "" "$mpirun" 3 "$job" killed
expect 1 "a bad batch" "$mpirun" 3 "$job" throws
expect 7 "" "$mpirun" 3 "$job" aborts
expect 1 "waited 0.2 s" "$mpirun" 3 "$job" stuck
expect 1 "did not join" env SCULL_COLLECTIVE_TIMEOUT=0.5 "$mpirun" 2 "$job" never_joins

if [[ ${3:-} == stand-in ]]; then
  expect 0 "2 by NCCL" "$mpirun" 2 "$job" gpu
  expect 0 "2 by MPI" env STAND_IN_FAULT=shared "$mpirun" 2 "$job" gpu
  expect 0 "2 by MPI" "$mpirun" 1 "$job" gpu : -np 1 env SCULL_NCCL_LIBRARY=/nonexistent "$job" gpu
  expect 1 "a remote process exited" env STAND_IN_FAULT=remote "$mpirun" 2 "$job" gpu
fi
