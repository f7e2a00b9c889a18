#!/usr/bin/env bash
# Thesis table 4.3: enriching the regions, the words or both, En-De.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-de --from en --to de
for preset in w2r-{soft,hard}-{rnn,trans}; do
    cell en-de de "$preset" "$preset"
    for direction in r2w both; do
        cell en-de de "$preset.$direction" "$preset" direction=$direction
    done
    compare de "en-de.$preset" "en-de.$preset".{r2w,both}
done
finish
