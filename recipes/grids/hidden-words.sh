#!/usr/bin/env bash
# Do regions and alignment help where the text is not enough? En-De on the lines that have a photo, trained and probed
# with colour and person words hidden. common.sh has the usage, and where to get the data.
#
# ENTITIES  more captions of the test2016 photos, which narrow the probe's error; see ../probe-entities.sh
# shellcheck source-path=SCRIPTDIR
SEEDS=${SEEDS:-1}
source "$(dirname "$0")/common.sh"

after_training() {
    local test=$multi30k/raw/test_2016_flickr probe=(--ckpt "$1.pt" --name "$2" --json ${3:+--regions "$3"})
    step "$1.probe.json" mnmt probe "${probe[@]}" --test-set 2016 -i "$test.en.gz" --ref "$test.de.gz" \
        --image-list "$work/illustrated/test_2016_flickr.images"
    probes+=("$1.probe.json")
    if [[ -n ${ENTITIES:-} ]]; then
        step "$1.entities.json" "$(dirname "$0")/../probe-entities.sh" "$ENTITIES" "${probe[@]}" --test-set entities
        probes+=("$1.entities.json")
    fi
}

colours=black,blue,brown,gray,green,grey,orange,pink,purple,red,white,yellow people=boy,girl,man,men,people,woman
hidden=("${few_lines[@]}" "hide_words=$colours,$people") probes=()
illustrated
cell illustrated de hidden-text small-text "${hidden[@]}"
cell illustrated de hidden-grid small-w2r "${hidden[@]}" image=grid alignment=none
cell illustrated de hidden-regions small-w2r "${hidden[@]}" alignment=none
for form in soft hard; do
    cell illustrated de hidden-w2r-$form small-w2r "${hidden[@]}" alignment=$form
done
results+=("${probes[@]}")
finish
