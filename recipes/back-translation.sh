#!/usr/bin/env bash
# Back-translation: a De-En model turns German text into more En-De training pairs, through a pipe. The En-De model
# trains on both, and then goes on with the real pairs alone, as in Ha et al.'s large experiment.
#
# MULTI30K_DIR  data/task1 of github.com/multi30k/dataset
# GERMAN        German sentences, one a line, such as the descriptions in Multi30k's data/task2
# WORK_DIR      gets final.pt. The same command goes on after a stop
# Further arguments go to the first two runs of `mnmt train`.
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 MULTI30K_DIR GERMAN WORK_DIR [TRAIN_OPTION...]" >&2
    exit 2
fi
multi30k=$1 raw=$1/raw german=$2 work=$3
shift 3
mkdir -p "$work"

[[ -d $work/de-en ]] || mnmt prepare --multi30k "$multi30k" --from de --to en -o "$work/de-en"
mnmt train --preset small-text --corpus "$work/de-en" -o "$work/de-en.pt" "$@"

[[ -d $work/mixed ]] || mnmt translate --ckpt "$work/de-en.pt" --no-checks --beam 1 -i "$german" |
    mnmt prepare --from en --to de -o "$work/mixed" \
        --source "$raw/train.en.gz" --target "$raw/train.de.gz" --source - --target "$german" \
        --val-source "$raw/val.en.gz" --val-target "$raw/val.de.gz"
mnmt train --preset small-text --corpus "$work/mixed" -o "$work/mixed.pt" "$@"

[[ -d $work/en-de ]] || mnmt prepare --multi30k "$multi30k" --from en --to de -o "$work/en-de"
mnmt train --init "$work/mixed.pt" --corpus "$work/en-de" --set epochs=2 --set learning_rate=0.0005 \
    --set warmup_steps=20 -o "$work/final.pt"
