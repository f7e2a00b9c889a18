#!/usr/bin/env bash
# The whole chain, from Multi30k and its photos to a scored, cased model from English to German and French.
# It made the bundled model multi30k. Stop it at any time; the same command goes on where it was.
#
# MULTI30K_DIR  data/task1 of github.com/multi30k/dataset
# PHOTO_DIR     Flickr30k photos, named as in image_splits/; lines whose photo is missing train as text
# WORK_DIR      gets model.pt, the translations and their scores. The table goes to stdout
# Further arguments go to both rounds of `mnmt train`, for example: --threads 4
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 MULTI30K_DIR PHOTO_DIR WORK_DIR [TRAIN_OPTION...]" >&2
    exit 2
fi
multi30k=$1 photos=$2 work=$3
shift 3
colours=black,blue,brown,gray,green,grey,orange,pink,purple,red,white,yellow
mkdir -p "$work"

[[ -d $work/corpus ]] || mnmt prepare --multi30k "$multi30k" --from en --to de,fr --no-language-codes --merges 8000 \
    --images "$photos" --allow-missing-photos -o "$work/corpus"

cat "$work"/corpus/*.images | mnmt extract-regions --images "$photos" --image-list - -o "$work/regions"

[[ -f $work/corpus.wra ]] || mnmt build-wra --corpus "$work/corpus" --regions "$work/regions" -o "$work/corpus.wra"

# Hiding colours makes looking pay; dropping photos keeps the model usable without one.
shared=(--corpus "$work/corpus" --regions "$work/regions" --wra "$work/corpus.wra"
    --set hide_words=$colours --set photo_dropout=0.5)

# R-Drop doubles the work, so the first round goes without it.
mnmt train --preset small-w2r "${shared[@]}" --set dropout=0.15 --set copy_rate=0.1 --set epochs=20 \
    --set validate_every=2 -o "$work/first.pt" "$@"
mnmt train --preset rdrop-w2r "${shared[@]}" --init "$work/first.pt" --seed 2 --set guidance=0.6 \
    -o "$work/model.pt" "$@"

"$(dirname "$0")/score-model.sh" "$multi30k" "$work/model.pt" "$work/scores" "$work/regions" "$work/corpus"
