#!/usr/bin/env bash
# The whole chain, from Multi30k and its photos to a scored, cased En-De model. It made the bundled model.
# Stop it at any time; the same command goes on where it was.
#
# MULTI30K_DIR  data/task1 of github.com/multi30k/dataset
# PHOTO_DIR     Flickr30k photos, named as in image_splits/; lines whose photo is missing train as text
# WORK_DIR      gets model.pt, the translations and scores.jsonl
# Further arguments go to `mnmt train`, for example: --seed 2
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 MULTI30K_DIR PHOTO_DIR WORK_DIR [TRAIN_OPTION...]" >&2
    exit 2
fi
multi30k=$1 photos=$2 work=$3
shift 3
colours=black,blue,brown,gray,green,grey,orange,pink,purple,red,white,yellow
mkdir -p "$work"

[[ -d $work/corpus ]] || mnmt prepare --multi30k "$multi30k" --from en --to de \
    --images "$photos" --allow-missing-photos -o "$work/corpus"

cat "$work"/corpus/*.images | mnmt extract-regions --images "$photos" --image-list - -o "$work/regions"

[[ -f $work/corpus.wra ]] || mnmt build-wra --corpus "$work/corpus" --regions "$work/regions" -o "$work/corpus.wra"

# Hiding colours makes looking pay; dropping photos keeps the model usable without one.
mnmt train --preset small-w2r --corpus "$work/corpus" --regions "$work/regions" --wra "$work/corpus.wra" \
    --set hide_words=$colours --set photo_dropout=0.1 -o "$work/model.pt" "$@"

# evaluate SPLIT NAME [TRANSLATE_OPTION...]
evaluate() {
    local split=$1 name=$1.$2
    shift 2
    mnmt translate --ckpt "$work/model.pt" -i "$multi30k/raw/$split.en.gz" -o "$work/$name.de" "$@"
    for protocol in multi30k sacrebleu; do
        mnmt score --ref "$multi30k/raw/$split.de.gz" --lang de --protocol $protocol --name "$name" --json \
            <"$work/$name.de"
    done
}

# The control: each line that has a photo gets that of the line halfway round the list.
wrong_photos() {
    awk 'NR == FNR { if ($0 != "") names[count++] = $0; next }
         { print ($0 == "" ? "" : names[(seen++ + int(count / 2)) % count]) }' "$1" "$1"
}

for split in val test_2016_flickr test_2017_flickr; do
    list=$work/corpus/$split.images
    if grep -q . "$list"; then
        evaluate $split photos --regions "$work/regions" --image-list "$list"
        evaluate $split wrong-photos --regions "$work/regions" --image-list <(wrong_photos "$list")
    fi
    evaluate $split text
done | tee "$work/scores.jsonl"
