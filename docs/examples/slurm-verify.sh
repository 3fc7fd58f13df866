#!/bin/sh
# Verifies a release as a Slurm job array, merges the shards' reports, and exits with the merge's status.
#
#   slurm-verify.sh RELEASE REPORTS SHARDS [OPTION]...
#   slurm-verify.sh /data/suite "$HOME/reports" 100 --strict --complete
#
# ckptcheck must be on the nodes' PATH, and they must all see RELEASE and REPORTS, which is a folder outside it.
# SBATCH_PARTITION, SBATCH_ACCOUNT and SBATCH_TIMELIMIT apply as usual; CPUS is the number for each shard.
set -eu
[ $# -ge 3 ] || {
    echo "usage: $0 RELEASE REPORTS SHARDS [OPTION]..." >&2
    exit 2
}
release=$1 shards=$3
# A new folder, so that no report of an earlier run can stand in for a shard that fails to write its own.
mkdir -p "$2"
reports=$(mktemp -d "$2/run.XXXXXX")
shift 3

array=$(
    sbatch --parsable --job-name=ckptcheck --array="1-$shards" --cpus-per-task="${CPUS:-8}" \
        --output="$reports/shard-%a.log" /dev/stdin "$reports" "$release" "$@" <<'SHARD'
#!/bin/sh
reports=$1
shift
exec ckptcheck verify "$@" --quiet --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
    --output "json=$reports/shard-$SLURM_ARRAY_TASK_ID.json"
SHARD
)

# A shard that finds a fault exits with 1, so the merge follows however they end. It refuses if a report is missing.
status=0
sbatch --quiet --wait --job-name=ckptcheck-merge --dependency="afterany:${array%%;*}" \
    --output="$reports/merge.log" /dev/stdin "$reports" <<'MERGE' || status=$?
#!/bin/sh
exec ckptcheck merge "$1"/shard-*.json --output "json=$1/report.json" --output "html=$1/report.html"
MERGE
cat "$reports/merge.log"
echo "The reports are in $reports" >&2
exit "$status"
