#!/usr/bin/env bash
# Thesis table 4.5: fusing by concatenation, product or sum, En-De.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-de --from en --to de
for preset in w2r-{soft,hard}-{rnn,trans}; do
    cell en-de de "$preset" "$preset"
    for fusion in multiply sum; do
        cell en-de de "$preset.$fusion" "$preset" fusion=$fusion
    done
    compare de "en-de.$preset" "en-de.$preset".{multiply,sum}
done
finish
