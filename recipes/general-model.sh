#!/usr/bin/env bash
# Makes the bundled model `general`, as WORK/general.pt. After a stop, the same command goes on.
# usage: general-model.sh TATOEBA WORK [train options]
set -euo pipefail
tatoeba=$1 work=$2
shift 2
text=$work/text

python "$(dirname "$0")/general/training_text.py" "$tatoeba" "$text"
[[ -d $work/corpus ]] || mnmt prepare --from en --to de,fr -o "$work/corpus" \
    --source "$text/train.en-de.en" --target "$text/train.en-de.de" \
    --source "$text/train.en-fr.en" --target "$text/train.en-fr.fr" \
    --val-source "$text/val.en-de.en" --val-target "$text/val.en-de.de" \
    --val-source "$text/val.en-fr.en" --val-target "$text/val.en-fr.fr"
mnmt train --corpus "$work/corpus" --backbone google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1 \
    --glossary "$text/glossary.de.tsv" --glossary "$text/glossary.fr.tsv" -o "$work/general.pt" "$@"
