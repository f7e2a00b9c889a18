#!/usr/bin/env bash
# Thesis table 4.2: text alone, regions, and soft and hard word-to-region alignment, En-Fr.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-fr --from en --to fr
for preset in {nmt,mnmt-r,w2r-soft,w2r-hard}-{rnn,trans}; do
    cell en-fr fr "$preset" "$preset"
done
for body in rnn trans; do
    compare fr en-fr.nmt-$body en-fr.{mnmt-r,w2r-soft,w2r-hard}-$body
    compare fr en-fr.mnmt-r-$body en-fr.w2r-{soft,hard}-$body
done
finish
