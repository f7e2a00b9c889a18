#!/usr/bin/env bash
# Does another language help a small Transformer that has few En-De pairs? multilingual.sh has Ha et al.'s own model.
# common.sh has the usage, and where to get the data.
#
# PAIRS  how many of the first training lines to use; default 7000, and 29000 is all
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

pairs=${PAIRS:-7000}
first_pairs() { awk -v part="$1" -v most="$pairs" '{ print (part != "train" || NR <= most) }'; }
subset "$pairs" first_pairs
corpus "$pairs-baseline" --merges $few_merges --from en --to de
corpus "$pairs-doubled" --merges $few_merges --from en --to de --double
corpus "$pairs-mix-source" --merges $few_merges --from en --to de --mix-source
corpus "$pairs-multi-source" --merges $few_merges --from en,fr --to de
for name in baseline doubled mix-source multi-source; do
    cell "$pairs-$name" de text small-text "${few_lines[@]}"
done
compare de "$pairs"-{baseline,doubled,mix-source,multi-source}.text
compare de "$pairs"-{doubled,mix-source,multi-source}.text
finish --intervals
