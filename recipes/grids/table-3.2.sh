#!/usr/bin/env bash
# Thesis table 3.2: Transformers with no image, a grid and regions. The thesis keeps 100 regions a photo.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

tests=(test_2016_flickr)
for language in de fr; do
    corpus en-$language --from en --to $language
    for preset in trans ga-trans ra-trans; do
        cell en-$language $language $preset $preset
    done
    compare $language en-$language.trans en-$language.{ga,ra}-trans
    compare $language en-$language.ga-trans en-$language.ra-trans
done
finish
