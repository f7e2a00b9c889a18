#!/usr/bin/env bash
# Thesis table 4.6: fusing by concatenation, product or sum, En-Fr.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-fr --from en --to fr
for preset in w2r-{soft,hard}-{rnn,trans}; do
    cell en-fr fr "$preset" "$preset"
    for fusion in multiply sum; do
        cell en-fr fr "$preset.$fusion" "$preset" fusion=$fusion
    done
    compare fr "en-fr.$preset" "en-fr.$preset".{multiply,sum}
done
finish
