#!/usr/bin/env bash
# Prints an image list in which each line that has a photo gets that of the line halfway round.
set -euo pipefail
list=${1:?usage: $0 IMAGE_LIST}
awk 'NR == FNR { if ($0 != "") names[count++] = $0; next }
     { print ($0 == "" ? "" : names[(seen++ + int(count / 2)) % count]) }' "$list" "$list"
