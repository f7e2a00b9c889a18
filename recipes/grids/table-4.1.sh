#!/usr/bin/env bash
# Thesis table 4.1: text alone, regions, and soft and hard word-to-region alignment, En-De.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-de --from en --to de
for preset in {nmt,mnmt-r,w2r-soft,w2r-hard}-{rnn,trans}; do
    cell en-de de "$preset" "$preset"
done
for body in rnn trans; do
    compare de en-de.nmt-$body en-de.{mnmt-r,w2r-soft,w2r-hard}-$body
    compare de en-de.mnmt-r-$body en-de.w2r-{soft,hard}-$body
done
finish
