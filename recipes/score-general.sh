#!/usr/bin/env bash
# Scores the model `general` beside its untuned backbone and `multi30k`, and prints a table of chrF.
# The captions are model-written. Of NTREX's news lines, every eighth is used. After a stop, the same command goes on.
#
# NTREX_DIR  holds ntrex.en.gz, ntrex.de.gz and ntrex.fr.gz
# WORK_DIR   gets the translations and their scores
set -euo pipefail

if (($# != 2)); then
    echo "usage: $0 NTREX_DIR WORK_DIR" >&2
    exit 2
fi
ntrex=$1 work=$2 column=2
mkdir -p "$work"
for language in en de fr; do
    tail -n +2 "$(dirname "$0")/general/evaluation/test.tsv" | cut -f $column >"$work/captions.$language"
    column=$((column + 1))
    gzip -dc "$ntrex/ntrex.$language.gz" | awk 'NR % 8 == 0' >"$work/ntrex.$language"
done

# usage: score TEST_SET SYSTEM TRANSLATE_OPTION...
score() {
    local test_set=$1 system=$2 language output
    shift 2
    for language in de fr; do
        output=$work/$test_set.$language.$system
        [[ -f $output ]] || mnmt translate -q --to $language -i "$work/$test_set.en" -o "$output" "$@" ${review:+--review "$output.review"}
        mnmt score --ref "$work/$test_set.$language" --lang $language --metrics chrf --name "$system" \
            --test-set "$test_set $language" --json <"$output" >"$output.json"
    done
}

for test_set in captions ntrex; do
    score $test_set t5-base --backbone google-t5/t5-base --no-checks
    review=yes score $test_set general
done
score captions multi30k --ckpt multi30k
mnmt table "$work"/*.json
