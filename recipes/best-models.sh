#!/usr/bin/env bash
# Tunes a model of English to German and French to each language in turn, and scores the two.
# Stop it at any time; the same command goes on where it was.
#
# MULTI30K_DIR, PHOTO_DIR  as for bundled-model.sh
# CHECKPOINT               that script's model.pt, or the bundled model multi30k
# WORK_DIR                 gets tuned/de.pt and tuned/fr.pt. Give that script's, and its regions are used again
# Further arguments go to `mnmt train`, for example: --threads 4
set -euo pipefail

if (($# < 4)); then
    echo "usage: $0 MULTI30K_DIR PHOTO_DIR CHECKPOINT WORK_DIR [TRAIN_OPTION...]" >&2
    exit 2
fi
multi30k=$1 photos=$2 model=$3 regions=$4/regions tuned=$4/tuned
shift 4
mkdir -p "$tuned"

for language in de fr; do
    corpus=$tuned/corpus.$language
    [[ -d $corpus ]] || mnmt prepare --multi30k "$multi30k" --from en --to "$language" --images "$photos" \
        --allow-missing-photos -o "$corpus"
    cat "$corpus"/*.images | mnmt extract-regions --images "$photos" --image-list - -o "$regions"
    mnmt train --preset tune-w2r --init "$model" --corpus "$corpus" --regions "$regions" --seed 3 \
        --set photo_dropout=0.5 --set guidance=0.6 -o "$tuned/$language.pt" "$@"
done

"$(dirname "$0")/score-model.sh" "$multi30k" "$tuned" "$tuned/scores" "$regions" "$corpus"
