#!/usr/bin/env bash
# Thesis table 4.4: enriching the regions, the words or both, En-Fr.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-fr --from en --to fr
for preset in w2r-{soft,hard}-{rnn,trans}; do
    cell en-fr fr "$preset" "$preset"
    for direction in r2w both; do
        cell en-fr fr "$preset.$direction" "$preset" direction=$direction
    done
    compare fr "en-fr.$preset" "en-fr.$preset".{r2w,both}
done
finish
