#!/usr/bin/env bash
# Translates each new or changed .tsv and .jsonl file in INBOX into OUTBOX. Copy it, and add to your crontab:
#
#   MAILTO=you@example.org
#   PATH=/path/to/mnmt/bin:/usr/bin:/bin
#   30 2 * * *  nice /path/to/cron.sh /srv/captions /mnt/photos /srv/translations --to de
#
# Options after OUTBOX go to mnmt translate. A night that goes well prints nothing, so mail means a bad photo, a line
# that failed a check, or a failed job. With --flags, each record says which checks it failed.
# A job that was killed goes on the next night, and one that is still running is left alone.
set -euo pipefail
shopt -s nullglob

if (($# < 3)) || [[ ! -d $1 ]]; then
    echo "usage: $0 INBOX PHOTOS OUTBOX [OPTION]...   (INBOX must be a folder)" >&2
    exit 2
fi
inbox=$1 photos=$2 outbox=$3
shift 3
mkdir -p -- "$outbox"

status=0
for input in "$inbox"/*.tsv "$inbox"/*.jsonl; do
    output=$outbox/${input##*/}
    done_from=$outbox/.${input##*/}.cksum # times would miss a file that changes while it is translated
    checksum=$(cksum <"$input")
    if [[ -f $output && -f $done_from && $(<"$done_from") == "$checksum" ]]; then
        continue
    fi
    if mnmt translate --images "$photos" --bad-photos text-only -i "$input" -o "$output" "$@"; then
        echo "$checksum" >"$done_from"
    else
        status=$?
    fi
done
exit "$status"
