#!/usr/bin/env bash
# Thesis table 3.1: RNNs with no image, a grid and regions. The thesis keeps 100 regions a photo.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

tests=(test_2016_flickr)
for language in de fr; do
    corpus en-$language --from en --to $language
    for preset in rnn ga-rnn ra-rnn; do
        cell en-$language $language $preset $preset
    done
    compare $language en-$language.rnn en-$language.{ga,ra}-rnn
    compare $language en-$language.ga-rnn en-$language.ra-rnn
done
finish
